"""The latency of every page, admin page and API endpoint, one request at a time."""

import random
import re
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from benchmarks.client import Body, SiteClient, UnexpectedStatusError, compute_p95
from benchmarks.generator import LibraryGenerator
from benchmarks.installation import Server, sum_cpu_seconds

SAMPLE_SIZE = 20
PAGE_BUDGET_MS, SEARCH_BUDGET_MS, RELATED_BUDGET_MS, JOB_BUDGET_MS = 50, 100, 20, 1000
PLACEHOLDER_PREFIXES = {
    "resource": ("catalogue", "resources", "resource", "feedback"),
    "round": ("compare", "comparisons"),
    "group": ("groups",),
    "list": ("reading-lists", "lists"),
    "entry": ("entries", "reading-list-items", "shared/{shared}"),
    "section": ("sections", "reading-list-sections"),
    "interest": ("interests",),
    "citation_format": ("citations",),
    "person": ("person",),
    "feed": ("feeds",),
    "calendar": ("calendars",),
    "signed_id": ("related",),
}
"""For each URL template placeholder, the path segments after which it replaces a route parameter."""
EXCLUDED_ROUTES = re.compile(r"[<^(]|/(delete|history|by-orcid|own-library)/$|^accounts/.*(oidc|saml)")
"""Routes with an unknown parameter, those that would contact another server, and one that needs an upload."""
EXPECTED_STATUSES = (301, 302, 401, 403, 405)
"""Of routes that are no page for this user. Any other route that is not timed is reported."""
QUERY_URL_TEMPLATES = [
    "/catalogue/?q={words}",
    "/catalogue/?q={word}",
    "/catalogue/?q=the",
    "/catalogue/?q=nothing+like+{word}+is+catalogued",
    "/catalogue/author/?name={author}",
    "/catalogue/journal/?name={journal}",
    "/catalogue/{resource}/?export=ris",
    "/collaborators/experts/?q={words}",
    "/groups/lists/{list}/add/?q={words}",
    "/my-library/publications/find/?q={author}",
    "/purchases/?q={words}",
    "/start/?q={words}",
    "/library/?q={word}",
    "/?method=linguistic",
    "/?export=ris",
    "/api/v1/resources/?q={words}",
    "/api/v1/resources/?q={word}",
    "/api/v1/resources/?q={word}&facets=true",
    "/api/v1/resources/?key={key}",
    "/api/v1/author-works/?name={author}",
    "/api/v1/journal-works/?name={journal}",
    "/api/v1/citations/?id={resource}&format=ris",
    "/api/v1/experts/?q={words}",
    "/api/v1/me/publications/by-name/?name={author}",
    "/api/v1/recommendations/?types=thesis&languages=de",
    "/admin/library/resource/?q={words}",
    "/admin/library/resource/?p=10",
    "/admin/accounts/person/?q=u1",
    "/admin/widget/preview/?key={key}",
    "/admin/recommender/usagetotal/?export=disciplines",
    "/admin/recommender/purchasesuggestion/?export=csv",
]
VISITOR_URL_TEMPLATES = [f"/api/v1/related/?{name}={{{name}}}" for name in ("key", "isbn", "doi", "handle")]
HEAVY_REQUESTS: list[tuple[str, str, Body | None]] = [
    ("GET", "/", None),
    ("GET", "/for-you/neighbouring/", None),
    ("GET", "/catalogue/{resource}/similar/", None),
    ("GET", "/library/?shelf=imported", None),
    ("GET", "/library/?shelf=imported&q={word}", None),
    ("GET", "/profile/", None),
    ("GET", "/profile/interests/", None),
    ("GET", "/api/v1/recommendations/?limit=20", None),
    ("POST", "/api/v1/comparisons/", {}),
    ("PUT", "/api/v1/feedback/{resource}/", {"saved": True}),
]


class Measurement(NamedTuple):
    p95_ms: float
    median_ms: float
    cpu_ms: float
    """The mean processor time of the web processes. It excludes a PostgreSQL server and the workers."""
    budget_ms: int


@dataclass
class RequestTimer:
    """Measures each kind of request over a sequence of clients, with new random placeholders for each request."""

    server: Server
    generator: LibraryGenerator
    measurements: dict[str, Measurement] = field(default_factory=dict)
    errors: list[Exception] = field(default_factory=list)
    """The first error of each kind of request that failed, which then has no measurement."""
    rng: random.Random = field(default_factory=lambda: random.Random(0))

    def measure_action(
        self, label: str, clients: Sequence[SiteClient], action: Callable[[SiteClient], object], budget_ms: int
    ) -> None:
        web_processes, latencies = self.server.find_web_processes(), []
        start_cpu_seconds = sum_cpu_seconds(web_processes)
        for client in clients:
            select_random_resource(client, self.rng, self.generator)
            start_time = time.perf_counter()
            try:
                action(client)
            except (UnexpectedStatusError, TimeoutError) as error:
                self.errors.append(error)
                return
            latencies.append(1000 * (time.perf_counter() - start_time))
        cpu_ms = 1000 * (sum_cpu_seconds(web_processes) - start_cpu_seconds) / len(clients)
        self.measurements[label] = Measurement(compute_p95(latencies), median(latencies), cpu_ms, budget_ms)

    def measure_request(
        self,
        clients: Sequence[SiteClient],
        method: str,
        url_template: str,
        body: Body | Callable[[Body], Body] | None = None,
        *,
        result_name: str = "",
        label: str = "",
    ) -> None:
        """A callable `body` receives the client's context. The response's `id` is stored there as `result_name`."""

        def send_request(client: SiteClient) -> None:
            response = client.time_request(method, url_template, body(client.context) if callable(body) else body)
            if result_name:
                client.context |= {result_name: response["id"], f"{result_name}_response": response}

        self.measure_action(label or f"`{method} {url_template}`", clients, send_request, get_budget_ms(url_template))

    def raise_errors(self) -> None:
        if self.errors:
            raise ExceptionGroup("Some requests failed.", self.errors)


def measure_reads(
    timer: RequestTimer, librarian: SiteClient, users: Sequence[SiteClient], routes: Sequence[str]
) -> None:
    """Time every route that answers a GET, as the librarian or as `users`, who must own their groups."""
    all_templates = [*build_url_templates(routes), *QUERY_URL_TEMPLATES]
    for url_template in all_templates:
        candidates = [librarian] * SAMPLE_SIZE if re.match("/(admin|api/v1/what-to-buy)/", url_template) else users
        if url_template.endswith("/split/"):  # Only an interest with several works can be split.
            candidates = [user for user in users if user.send_request("GET", url_template)[0] == 200] or users
        select_random_resource(candidates[0], timer.rng, timer.generator)
        status = candidates[0].send_request("GET", url_template)[0]
        if status == 200:
            timer.measure_request(candidates, "GET", url_template)
        elif status >= 500 or url_template in QUERY_URL_TEMPLATES:
            timer.errors.append(UnexpectedStatusError(f"GET {url_template} returned status {status}."))
        elif status not in EXPECTED_STATUSES and not any(url.startswith(f"{url_template}?") for url in all_templates):
            print(f"Not timed: GET {url_template} returned status {status}.", file=sys.stderr)
    for url_template in VISITOR_URL_TEMPLATES:
        timer.measure_request([SiteClient(timer.server.port, {})] * 3 * SAMPLE_SIZE, "GET", url_template)


def measure_heavy_user(timer: RequestTimer, client: SiteClient) -> None:
    """Time the requests that read a history, for a user with a very long one."""
    for method, url_template, body in HEAVY_REQUESTS:
        label = f"`{method} {url_template}`, with a long history"
        timer.measure_request([client] * SAMPLE_SIZE, method, url_template, body, label=label)


def build_url_templates(routes: Sequence[str]) -> list[str]:
    """Replace the parameters in `routes` with placeholders, and drop the `EXCLUDED_ROUTES`."""
    routes = [route.replace("shared/<slug:secret>", "shared/{shared}") for route in routes]
    for placeholder, prefixes in PLACEHOLDER_PREFIXES.items():
        pattern = rf"\b({'|'.join(map(re.escape, prefixes))})/<[\w:]+>"
        routes = [re.sub(pattern, rf"\1/{{{placeholder}}}", route) for route in routes]
    return list(dict.fromkeys(f"/{route}" for route in routes if not EXCLUDED_ROUTES.search(route)))


def select_random_resource(client: SiteClient, rng: random.Random, generator: LibraryGenerator) -> None:
    """Set the placeholders in `client.context` to random resources' identifiers, names and title words."""

    def sample_value(column: str) -> str:
        while not (value := generator.generate_record(rng.randrange(generator.resource_count))[column]):
            pass
        return str(value)

    index, words = rng.randrange(generator.resource_count), sample_value("title").lower().removeprefix("the ").split()
    client.context |= {"resource": index + 1, "key": f"r{index}", "words": " ".join(words[:3]), "word": words[-1]}
    client.context |= {"author": sample_value("authors").split(";")[0], "journal": sample_value("container")}
    client.context |= {"isbn": sample_value("isbn"), "doi": sample_value("doi"), "handle": sample_value("url")}


def get_budget_ms(url_template: str) -> int:
    if url_template in VISITOR_URL_TEMPLATES:
        return RELATED_BUDGET_MS
    return SEARCH_BUDGET_MS if re.search("^/admin/|[?&](q|name)=", url_template) else PAGE_BUDGET_MS
