from itertools import permutations

import pytest

from jobs.queue import ignore_progress
from library.bulk_edits import service
from library.bulk_edits.processing import process_pending_parts
from library.corrections import apply_class_numbers
from library.formats.reading import read_text
from library.models.edits import BulkEdit
from library.models.resources import Resource
from tests.helpers import count_queries, make_resource, run_jobs
from tests.library.admin_client import RESOURCES_URL, edit_resource, parse_form_values, run_admin_action


def load_resource_states():
    return list(Resource.objects.order_by("pk").values("withdrawn", "pinned", "degrees", "discipline", "corrected"))


def undo_last_edit(client):
    client.post(f"/admin/library/bulkedit/{BulkEdit.objects.first().pk}/undo/")


def list_resources(client, **query):
    return list(client.get(RESOURCES_URL, query).context["cl"].result_list)


def test_select_all_withdraws_search_results_in_undoable_job(librarian_client, catalogue, monkeypatch):
    monkeypatch.setattr(service, "PART_SIZE", 3)
    run_admin_action(librarian_client, "withdraw", catalogue["law"][:1])
    initial_states = load_resource_states()
    report_url = run_admin_action(librarian_client, "withdraw", catalogue["law"][1:2], "?q=law", select_across=1).url
    assert "<progress" in librarian_client.get(report_url).text
    run_jobs()
    assert set(Resource.objects.filter(withdrawn=True)) == set(catalogue["law"])
    assert "8 resources are withdrawn" in librarian_client.get(report_url).text
    undo_last_edit(librarian_client)
    run_jobs()
    assert load_resource_states() == initial_states


def test_interrupted_edit_resumes_and_can_be_undone(librarian_client, catalogue, monkeypatch):
    def raise_interrupt(done, total):
        raise KeyboardInterrupt

    monkeypatch.setattr(service, "PART_SIZE", 5)
    initial_states = load_resource_states()
    edit = service.start_edit("retag", list(Resource.objects.values_list("pk", flat=True)), {"food": 1})
    with pytest.raises(KeyboardInterrupt):
        process_pending_parts(raise_interrupt, edit.pk)
    process_pending_parts(ignore_progress, edit.pk)
    assert all(["food", 1, "librarian"] in state["degrees"] for state in load_resource_states())
    undo_last_edit(librarian_client)
    run_jobs()
    assert load_resource_states() == initial_states


@pytest.mark.parametrize(("extra_data", "expected_slugs"), [({}, ["law", "food"]), ({"replace": "on"}, ["food"])])
def test_retag_requires_confirmation_and_overrides_rules(librarian_client, extra_data, expected_slugs):
    resource, unselected = make_resource(ddc="346"), make_resource()
    apply_class_numbers(resource)
    resource.save()
    form_data = parse_form_values(run_admin_action(librarian_client, "retag", [resource]))
    assert "Choose a word" in librarian_client.post(RESOURCES_URL, form_data | {"retag": ""}).text
    librarian_client.post(RESOURCES_URL, form_data | {"retag": "", "grid-food": "3"} | extra_data)
    resource.refresh_from_db()
    apply_class_numbers(resource)
    assert [degree.slug for degree in resource.disciplines] == expected_slugs
    assert Resource.objects.get(pk=unselected.pk).degrees == []


def test_undo_preserves_later_edits(librarian_client, catalogue):
    retagged, retitled = catalogue["law"][:2]
    run_admin_action(librarian_client, "retag", [retagged, retitled], retag="", **{"grid-food": "3"})
    edit_resource(librarian_client, retagged, {"grid-food": "1"})
    edit_resource(librarian_client, retitled, {"title": "Delict"})
    undo_last_edit(librarian_client)
    assert Resource.objects.get(pk=retagged.pk).degrees == [["law", 4, "librarian"], ["food", 1, "librarian"]]
    assert "1 of 2 was left as it is" in librarian_client.get(BulkEdit.objects.get().get_absolute_url()).text
    retitled.refresh_from_db()
    assert (retitled.degrees, retitled.corrected) == ([["law", 4, "librarian"]], ["title"])


@pytest.mark.parametrize("undo_order", list(permutations(range(3))))
@pytest.mark.parametrize(
    "steps",
    [
        [("retag", {"food": 3}), ("retag", {"economics": 2}), ("retag", {"food": 1})],
        [("retag", {"food": 3}), ("replace", {"economics": 2}), ("retag", {"law": 1})],
        [("withdraw", None), ("withdraw", None), ("pin", None)],
        [("withdraw", None), ("restore", None), ("withdraw", None)],
    ],
)
def test_undo_in_any_order_equals_applying_only_the_remaining_edits(db, steps, undo_order):
    def load_state(resource):
        state = Resource.objects.values("withdrawn", "pinned", "degrees", "corrected").get(pk=resource.pk)
        return state | {"corrected": sorted(state["corrected"])}

    resource = make_resource(disciplines={"law": 4})
    edits = {index: service.start_edit(action, [resource.pk], levels) for index, (action, levels) in enumerate(steps)}
    for undone_index in undo_order:
        service.undo_edit(edits.pop(undone_index))
        expected = make_resource(disciplines={"law": 4})
        for index in edits:
            service.start_edit(steps[index][0], [expected.pk], steps[index][1])
        assert load_state(resource) == load_state(expected)


def test_undo_of_overlapping_withdrawal_reports_what_stays_withdrawn(librarian_client):
    first, shared, last = (make_resource() for _ in range(3))
    edits = [service.start_edit("withdraw", [shared.pk, other.pk]) for other in (first, last)]
    response = librarian_client.post(f"/admin/library/bulkedit/{edits[0].pk}/undo/", follow=True)
    assert "1 of 2 was left as it is" in response.text
    assert list(Resource.objects.available()) == [first]
    response = librarian_client.post(f"/admin/library/bulkedit/{edits[1].pk}/undo/", follow=True)
    assert ("This change is undone." in response.text, Resource.objects.available().count()) == (True, 3)


def test_filters_select_by_status_and_discipline(librarian_client, catalogue):
    pinned, withdrawn, untagged = *catalogue["law"][:2], make_resource()
    run_admin_action(librarian_client, "pin", [pinned, withdrawn])
    run_admin_action(librarian_client, "unpin", [withdrawn])
    run_admin_action(librarian_client, "withdraw", [withdrawn])
    assert list_resources(librarian_client, status="pinned") == [pinned]
    assert list_resources(librarian_client, status="withdrawn") == [withdrawn]
    assert list_resources(librarian_client, discipline="none") == [untagged]
    assert set(list_resources(librarian_client, discipline="law", status="available")) == set(catalogue["law"]) - {
        withdrawn
    }


@pytest.mark.parametrize("max_sorted_count", [0, 100])
def test_type_filter_pages_through_available_and_withdrawn_resources(librarian_client, monkeypatch, max_sorted_count):
    monkeypatch.setattr("library.admin.changelist.MAX_SORTED_COUNT", max_sorted_count)
    monkeypatch.setattr("library.admin.resources.ResourceAdmin.list_per_page", 2)
    books = [make_resource(type="book", withdrawn=index % 2 == 0) for index in range(5)]
    make_resource(type="thesis")
    pages = [list_resources(librarian_client, type__exact="book", p=number) for number in (1, 2, 3)]
    assert pages == [[books[4], books[3]], [books[2], books[1]], [books[0]]]


@pytest.mark.parametrize("format_name", ["csv", "ris", "bibtex", "csl-json"])
def test_selection_is_exported(librarian_client, catalogue, format_name):
    content = (
        run_admin_action(librarian_client, f"export_{format_name}", catalogue["law"][:2]).getvalue().decode("utf-8-sig")
    )
    assert [record.values["title"] for record in read_text(content)] == ["Contract law", "Tort law"]


@pytest.mark.parametrize(
    "query",
    ["feedback__saved=1", "feedback__isnull=0", "feedback=1", "feedback__id__gt=0", "feedback__person__username=ada"],
)
def test_feedback_lookups_are_rejected(librarian_client, catalogue, query):
    assert librarian_client.get(f"{RESOURCES_URL}?{query}").status_code == 400


def test_bulk_delete_is_disabled(librarian_client, catalogue):
    librarian_client.post(
        RESOURCES_URL, {"action": "delete_selected", "_selected_action": catalogue["law"][0].pk, "post": "yes"}
    )
    assert Resource.objects.count() == 24


def test_changelist_query_count_is_constant(librarian_client):
    query_counts = []
    for added_count in (2, 48):
        for _ in range(added_count):
            make_resource(disciplines={"law": 4})
        query_counts.append(
            (count_queries(librarian_client, RESOURCES_URL), count_queries(librarian_client, f"{RESOURCES_URL}?q=work"))
        )
    assert query_counts[0] == query_counts[1]
