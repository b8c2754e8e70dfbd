import re

from accounts import groups
from recommender.interests.service import list_interests
from recommender.interests.topics import add_topic
from recommender.reading_lists.members import join_group


def confirm_edit(client, response, **extra_fields):
    """Submit the confirmation form of `response` as a browser would."""
    [action] = re.findall(r'<form method="post" action="(/profile/interests/[^"]+)"', response.text)
    fields = dict(re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', response.text))
    return client.post(action, fields | extra_fields, follow=True)


def get_sizes(user):
    return [interest.size for interest in list_interests(user)]


def test_pages_confirm_before_merging_splitting_and_moving(make_client, ada, interests, catalogue):
    client, (law, chemistry) = make_client(ada), interests
    url = law.get_absolute_url()
    assert all(resource.title in client.get(url).text for resource in catalogue["law"][:3])

    preview = client.get(f"{chemistry.get_absolute_url()}merge/", {"target": law.pk})
    assert "Merge “Chemistry” into “Law”?" in preview.text
    assert get_sizes(ada) == [3, 2]
    assert "5 works and topics" in confirm_edit(client, preview).text

    page = confirm_edit(client, client.get(f"{url}split/"), name="Lab")
    assert "Moved to “Lab”." in page.text
    assert "Organic chemistry" in page.text
    assert get_sizes(ada) == [3, 2]

    move = {"resources": [resource.pk for resource in catalogue["law"][:2]], "target": list_interests(ada)[1].pk}
    preview = client.post(f"{url}move/", move | {"preview": "true"})
    assert get_sizes(ada) == [3, 2]
    confirm_edit(client, preview)
    assert get_sizes(ada) == [4, 1]


def test_page_shows_cause_of_invalid_move(make_client, ada, eve, interests):
    client, url = make_client(ada), f"{interests[0].get_absolute_url()}move/"
    assert "Choose at least one" in client.post(url, follow=True).text
    assert "from the list" in client.post(url, {"resources": "1,x"}, follow=True).text
    values = {"resources": interests[0].resource_ids[0], "target": add_topic(eve, "tort").pk}
    assert "no longer exists" in client.post(url, values, follow=True).text
    assert get_sizes(ada) == [3, 2]


def test_confirmation_warns_that_target_is_shared_with_group(make_client, ada, interests):
    law, chemistry = interests
    url = f"{chemistry.get_absolute_url()}merge/?target={law.pk}"
    assert "for a group" not in make_client(ada).get(url).text
    join_group(groups.create_group(ada, "Club"), [law.pk])
    assert "You chose “Law” for a group" in make_client(ada).get(url).text


def test_api_lists_members_in_pages(make_api_client, ada, catalogue, interests):
    topic_interest, client = add_topic(ada, "pure mathematics"), make_api_client(ada)
    url = f"/api/v1/interests/{interests[0].pk}/"
    client.post(f"/api/v1/interests/{topic_interest.pk}/merge/", {"target": interests[0].pk})
    first_page, last_page = client.get(url, {"limit": 3}).json(), client.get(url, {"offset": 3}).json()
    assert (first_page["count"], first_page["topics"], last_page["resources"]) == (4, [], [])
    assert {resource["id"] for resource in first_page["resources"]} == set(interests[0].resource_ids)
    assert last_page["topics"] == [{"id": ada.topics.get().pk, "title": "pure mathematics", "typed": True}]


def test_api_edits_can_be_undone(make_api_client, ada, interests):
    client, (law, chemistry) = make_api_client(ada), interests
    url = f"/api/v1/interests/{law.pk}/"
    merge = client.post(f"/api/v1/interests/{chemistry.pk}/merge/", {"target": law.pk}).json()
    assert (merge["source"], get_sizes(ada)) == (None, [5])
    assert set(client.get(f"{url}split/").json()["resources"]) == set(merge["moved"]["resources"])
    new_id = client.post(f"{url}split/", merge["moved"]).json()["target"]["id"]
    move = client.post(f"{url}move/", {"resources": law.resource_ids[:2], "target": new_id}).json()
    assert get_sizes(ada) == [4, 1]
    client.post(f"/api/v1/interests/{new_id}/move/", move["moved"] | {"target": law.pk})
    assert [(row.name, set(row.resource_ids)) for row in list_interests(ada)] == [
        (row.name, set(row.resource_ids)) for row in interests
    ]


def test_api_rejects_other_users_target_and_non_member(make_api_client, ada, eve, interests):
    client, url = make_api_client(ada), f"/api/v1/interests/{interests[0].pk}/"
    assert client.post(f"{url}merge/", {"target": add_topic(eve, "tort").pk}).status_code == 404
    response = client.post(f"{url}split/", {"resources": interests[1].resource_ids})
    assert (response.status_code, "not in this interest" in response.text) == (400, True)
