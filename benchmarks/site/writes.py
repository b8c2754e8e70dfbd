"""The latency of the requests that write. They also create the objects that the pages then show."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from benchmarks.client import Body, SiteClient, wait_until
from benchmarks.common import write_csv
from benchmarks.generator import LibraryGenerator
from benchmarks.site.pages import JOB_BUDGET_MS, RequestTimer

LIST_LENGTH = 10
UPLOAD_RECORD_COUNT, UPLOAD_BUDGET_MS = 200, 5000
LARGE_GROUP_BUDGET_MS = 5000


def measure_user_writes(timer: RequestTimer, users: Sequence[SiteClient]) -> None:
    measure = partial(timer.measure_request, users)
    measure("POST", "/api/v1/comparisons/", {}, result_name="round")
    measure("POST", "/api/v1/comparisons/{round}/answers/", _build_judgements)
    measure("GET", "/api/v1/recommendations/?limit=20", label="Recommendations straight after an answer")
    measure("POST", "/compare/", {})
    measure("POST", "/feedback/{resource}/", {"saved": "true"})
    measure("GET", "/", label="The first home page after a save")
    measure("POST", "/ratings/{resource}/", {"rating": 4})
    measure("PUT", "/api/v1/feedback/{resource}/", {"rating": 5})
    measure("PATCH", "/api/v1/me/", {"department": "Somewhere"})
    measure("POST", "/api/v1/follows/", lambda context: {"kind": "author", "name": context["author"]})
    measure("POST", "/api/v1/me/publications/", lambda context: {"resources": [context["resource"]]})
    measure("POST", "/api/v1/purchase-suggestions/", lambda context: {"title": context["words"], "despite_match": True})
    measure("POST", "/api/v1/interests/", lambda context: {"topic": context["words"]}, result_name="interest")
    measure("PATCH", "/api/v1/interests/{interest}/", {"name": "Renamed"})
    for client in users:  # The pages show an interest of the history, which is larger than the new topic's.
        client.context["interest"] = client.time_request("GET", "/api/v1/interests/")["results"][0]["id"]


def measure_list_requests(timer: RequestTimer, users: Sequence[SiteClient], large_group_owner: SiteClient) -> None:
    for strategy in "negotiated", "automatic":
        request_list = partial(_request_reading_list, strategy=strategy)
        label = f"members, {strategy}, from asking to done"
        timer.measure_action(f"A list for 200 {label}", [large_group_owner] * 2, request_list, LARGE_GROUP_BUDGET_MS)
        timer.measure_action(f"A list for 5 {label}", users, request_list, JOB_BUDGET_MS)


def measure_list_edits(timer: RequestTimer, owners: Sequence[SiteClient]) -> None:
    measure, list_url = partial(timer.measure_request, owners), "/api/v1/reading-lists/{list}/"
    measure("POST", f"{list_url}items/", lambda context: {"resource": context["resource"]}, result_name="entry")
    measure("PATCH", "/api/v1/reading-list-items/{entry}/", {"voted": True, "meeting": "2099-01-01"})
    measure("POST", f"{list_url}sections/", lambda context: {"title": context["words"]}, result_name="section")
    timer.measure_action("Suggestions for a section, from asking to done", owners, _request_suggestions, JOB_BUDGET_MS)
    measure("POST", f"{list_url}weeks/", {"count": 12})
    measure("PATCH", list_url, {"shared": True}, result_name="list")
    for client in owners:
        calendar_url = client.time_request("POST", "/api/v1/groups/{group}/calendar/", {})["url"]
        client.context["calendar"] = Path(urlsplit(calendar_url).path).stem
        client.context["shared"] = Path(urlsplit(client.context["list_response"]["link"]).path).name


def measure_library_uploads(timer: RequestTimer, users: Sequence[SiteClient]) -> None:
    upload = partial(_upload_library, content=_build_library_file(timer.generator))
    label = f"A reference manager's {UPLOAD_RECORD_COUNT} works, half of them catalogued, from upload to done"
    timer.measure_action(label, users, upload, UPLOAD_BUDGET_MS)
    timer.measure_request(users, "GET", "/", label="The first home page after that upload")


def _build_judgements(context: Body) -> Body:
    first_id, *other_ids = (resource["id"] for resource in context["round_response"]["resources"])
    preferences = zip(other_ids, ("high", "low", "medium", "total"), strict=False)
    return {"judgements": [{"first": first_id, "second": pk, "preference": label} for pk, label in preferences]}


def _request_reading_list(client: SiteClient, strategy: str) -> None:
    body = {"length": LIST_LENGTH, "strategy": strategy}
    client.context["list"] = client.time_request("POST", "/api/v1/groups/{group}/reading-lists/", body)["id"]
    _wait_for_status(client, "/api/v1/reading-lists/{list}/")


def _request_suggestions(client: SiteClient) -> None:
    client.time_request("POST", "/api/v1/reading-list-sections/{section}/suggestions/", {})
    _wait_for_status(client, "/api/v1/reading-list-sections/{section}/")


def _upload_library(client: SiteClient, content: bytes) -> None:
    client.time_request("POST", "/api/v1/me/own-library/", {"file": ("library.csv", content)})
    _wait_for_status(client, "/api/v1/me/own-library/")


def _build_library_file(generator: LibraryGenerator) -> bytes:
    first_index = generator.resource_count - UPLOAD_RECORD_COUNT // 2
    records = map(generator.generate_record, range(first_index, first_index + UPLOAD_RECORD_COUNT))
    rows = ({name: record[name] for name in ("title", "authors", "year", "doi", "isbn")} for record in records)
    with TemporaryDirectory() as directory:
        return write_csv(Path(directory, "library.csv"), rows).read_bytes()


def _wait_for_status(client: SiteClient, url_template: str) -> None:
    wait_until(lambda: client.time_request("GET", url_template)["status"] == "done", f"{url_template} to be done")
