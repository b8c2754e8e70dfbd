import pytest
from django.core.management import call_command
from django.http import Http404

from accounts import groups
from accounts.models.groups import Group, Membership
from accounts.usernames import UsernameIndex
from tests.helpers import make_user


@pytest.fixture
def group_url(make_api_client, ada, bob):
    """The API URL of a group that ada owns and bob has joined."""
    group_url = (
        f"/api/v1/groups/{make_api_client(ada).post('/api/v1/groups/', {'name': 'Seminar'}, format='json').data['id']}/"
    )
    assert post_invitation(make_api_client(ada), group_url, "bob").status_code == 201
    assert make_api_client(bob).post(f"{group_url}join/").status_code == 200
    return group_url


def post_invitation(client, group_url, username):
    return client.post(f"{group_url}invitations/", {"username": username}, format="json")


def set_join_link(client, group_url, enabled=True):
    """Enable or disable the group's join link, and return its API URL or None."""
    path = client.patch(group_url, {"link": enabled}, format="json").data["link"]
    return path and f"/api/v1{path}"


def get_group_owner():
    return Group.objects.get().members.get(owner=True).person


def test_invitation_notifies_once_and_grants_no_access(make_api_client, group_url, ada, eve):
    post_invitation(make_api_client(ada), group_url, "EVE")
    post_invitation(make_api_client(ada), group_url, "eve")
    assert [notice.text for notice in eve.notices.all()] == ["ada invites you to the group “Seminar”."]
    assert [group["joined"] for group in make_api_client(eve).get("/api/v1/groups/").data["results"]] == [None]
    assert {
        make_api_client(eve).get(group_url + suffix).status_code for suffix in ("", "members/", "reading-lists/")
    } == {404}


def test_outsider_cannot_join_or_invite(make_api_client, group_url, eve):
    assert make_api_client(eve).post(f"{group_url}join/").status_code == 404
    assert post_invitation(make_api_client(eve), group_url, "eve").status_code == 404


def test_declined_invitation_is_deleted(make_api_client, group_url, ada, eve):
    post_invitation(make_api_client(ada), group_url, "eve")
    assert make_api_client(eve).post(f"{group_url}leave/").status_code == 204
    assert make_api_client(eve).post(f"{group_url}join/").status_code == 404


def test_unknown_username_rejects_all_invitations(make_client, group_url, ada, eve):
    response = make_client(ada).post(group_url.removeprefix("/api/v1") + "members/", {"usernames": "eve,\r\nnobody"})
    assert "Nobody here has the username nobody." in response.text
    assert not eve.memberships.exists()


def test_failed_invitation_rolls_back_group_creation(make_client, ada):
    assert "Nobody here" in make_client(ada).post("/groups/", {"name": "Lab", "usernames": "nobody"}).text
    assert not Group.objects.exists()


def test_join_link_works_until_disabled(make_api_client, group_url, ada, bob, eve):
    first_link = set_join_link(make_api_client(ada), group_url)
    assert make_api_client(bob).get(group_url).data["link"] is None
    assert make_api_client(eve).post(first_link).data["joined"]
    assert set_join_link(make_api_client(ada), group_url, enabled=False) is None
    assert set_join_link(make_api_client(ada), group_url) != first_link
    assert make_api_client(make_user("dan")).post(first_link).status_code == 404


def test_only_owner_reinvites_removed_member(make_api_client, group_url, ada, bob, eve):
    join_url = set_join_link(make_api_client(ada), group_url)
    make_api_client(eve).post(join_url)
    assert make_api_client(ada).delete(f"{group_url}members/eve/").status_code == 204
    assert make_api_client(eve).get(group_url).status_code == make_api_client(eve).post(join_url).status_code == 404
    assert post_invitation(make_api_client(bob), group_url, "eve").status_code == 400
    post_invitation(make_api_client(ada), group_url, "eve")
    assert make_api_client(eve).post(f"{group_url}join/").status_code == 200


def test_member_cannot_perform_owner_actions(make_api_client, group_url, bob):
    responses = [
        make_api_client(bob).patch(group_url, {"name": "Mine"}, format="json"),
        make_api_client(bob).patch(group_url, {"link": True}, format="json"),
        make_api_client(bob).delete(f"{group_url}members/ada/"),
        make_api_client(bob).post(f"{group_url}owner/", {"username": "bob"}, format="json"),
    ]
    assert {response.status_code for response in responses} == {403}


def test_ownership_transfers_only_to_member(make_api_client, group_url, ada, bob, eve):
    post_invitation(make_api_client(ada), group_url, "eve")
    assert make_api_client(ada).post(f"{group_url}owner/", {"username": "eve"}, format="json").status_code == 404
    assert make_api_client(ada).post(f"{group_url}owner/", {"username": "bob"}, format="json").data["owner"] is False
    assert get_group_owner() == bob


def test_group_survives_owner_and_is_deleted_with_last_member(group_url, ada, bob):
    groups.leave_all_groups(ada)
    assert get_group_owner() == bob
    groups.leave_all_groups(bob)
    assert not Group.objects.exists()


def test_full_group_rejects_new_members(make_api_client, group_url, ada, eve, monkeypatch):
    monkeypatch.setattr(groups, "MAX_MEMBERS", 2)
    assert "at most 2 people" in post_invitation(make_api_client(ada), group_url, "eve").data["username"][0]
    assert make_api_client(eve).post(set_join_link(make_api_client(ada), group_url)).status_code == 400


def get_notice_texts(user):
    return [notice.text for notice in user.notices.all()]


def test_removed_member_is_notified_and_their_invitations_end(make_api_client, group_url, ada, bob, eve):
    post_invitation(make_api_client(bob), group_url, "eve")
    post_invitation(make_api_client(ada), group_url, (dan := make_user("dan")).username)
    make_api_client(ada).delete(f"{group_url}members/bob/")
    assert get_notice_texts(bob) == ["You were removed from the group “Seminar”."]
    assert get_notice_texts(eve) == []
    assert [make_api_client(user).post(f"{group_url}join/").status_code for user in (eve, dan)] == [404, 200]


def test_readmission_withdraws_only_that_groups_removal_notice(make_api_client, group_url, ada, bob):
    other_owner = groups.create_group(ada, "Colloquium")
    groups.join_group(Membership(group=other_owner.group, person=bob), [])
    groups.remove_member(other_owner, "bob")
    make_api_client(ada).delete(f"{group_url}members/bob/")
    post_invitation(make_api_client(ada), group_url, "bob")
    make_api_client(bob).post(f"{group_url}join/")
    assert get_notice_texts(bob) == ["You were removed from the group “Colloquium”."]


def test_leaving_withdraws_sent_invitations(make_api_client, group_url, bob, eve):
    post_invitation(make_api_client(bob), group_url, "eve")
    make_api_client(bob).post(f"{group_url}leave/")
    assert not eve.memberships.exists()


def test_former_member_needs_invitation_or_new_link(make_api_client, make_client, group_url, ada, bob, eve):
    join_url = set_join_link(make_api_client(ada), group_url)
    make_api_client(eve).post(join_url)
    for user in (bob, eve):
        make_api_client(user).post(f"{group_url}leave/")
    page_url = join_url.removeprefix("/api/v1")
    for response in (
        make_api_client(bob).post(join_url),
        make_client(bob).get(page_url),
        make_client(bob).post(page_url),
    ):
        assert (response.status_code, "you need a new invitation" in response.text) == (403, True)
    post_invitation(make_api_client(ada), group_url, "bob")
    assert make_api_client(bob).post(join_url).status_code == 200
    set_join_link(make_api_client(ada), group_url, enabled=False)
    assert make_api_client(eve).post(set_join_link(make_api_client(ada), group_url)).status_code == 200


@pytest.mark.parametrize("method", ["api", "page", "decline"])
def test_ended_invitation_leaves_no_notice_and_no_block(make_api_client, make_client, group_url, ada, eve, method):
    join_url = set_join_link(make_api_client(ada), group_url)
    post_invitation(make_api_client(ada), group_url, "eve")
    match method:
        case "api":
            make_api_client(ada).delete(f"{group_url}members/eve/")
        case "page":
            make_client(ada).post(f"{group_url.removeprefix('/api/v1')}manage/", {"withdraw": "eve"})
        case "decline":
            make_api_client(eve).post(f"{group_url}leave/")
    assert (eve.memberships.count(), get_notice_texts(eve)) == (0, [])
    assert make_api_client(eve).post(join_url).status_code == 200


def test_withdrawn_reinvitation_keeps_removed_member_blocked(make_api_client, group_url, ada, bob):
    join_url = set_join_link(make_api_client(ada), group_url)
    make_api_client(ada).delete(f"{group_url}members/bob/")
    post_invitation(make_api_client(ada), group_url, "bob")
    make_api_client(ada).delete(f"{group_url}members/bob/")
    assert make_api_client(bob).post(join_url).status_code == 404


def test_link_disabled_during_join_does_not_admit(group_url, ada, eve):
    owner = ada.memberships.get()
    groups.set_join_link(owner, True)
    invitation = groups.get_invitation_by_secret(eve, owner.group.secret)
    groups.set_join_link(owner, False)
    with pytest.raises(Http404):
        groups.join_group(invitation, [])


def test_notices_end_with_what_they_announce(group_url, ada, bob):
    assert get_notice_texts(bob) == []
    groups.transfer_ownership(ada.memberships.get(), "bob")
    assert get_notice_texts(bob) == ["You now own the group “Seminar”."]
    groups.transfer_ownership(bob.memberships.get(), "ada")
    assert (get_notice_texts(bob), ada.notices.count()) == ([], 1)
    groups.leave_all_groups(ada)
    assert get_notice_texts(ada) == []


@pytest.mark.parametrize(("parameter", "question"), [("remove", "Remove bob from"), ("heir", "Make bob the owner of")])
def test_removal_and_transfer_require_confirmation(make_client, group_url, ada, parameter, question):
    url, client = f"{group_url.removeprefix('/api/v1')}manage/", make_client(ada)
    assert question in client.post(url, {parameter: "bob"}).text
    assert (get_group_owner(), Group.objects.get().members.count()) == (ada, 2)
    client.post(url, {parameter: "bob", "confirmed": "on"})
    assert (get_group_owner(), Group.objects.get().members.count()) != (ada, 2)


@pytest.mark.parametrize("command", ["add_researcher", "api_token"])
def test_invitation_does_not_reveal_imported_account(make_api_client, ada, group_url, command):
    client = make_api_client(ada)
    unknown_response = post_invitation(client, group_url, "Grace")
    UsernameIndex().create_user("grace")
    response = post_invitation(client, group_url, "Grace")
    assert (response.status_code, response.json()) == (400, unknown_response.json())
    call_command(command, "grace")
    assert post_invitation(client, group_url, "Grace").status_code == 201
