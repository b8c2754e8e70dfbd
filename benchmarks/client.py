"""An HTTP client for one user or visitor, which records request latencies."""

import http.client
import json
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from statistics import quantiles
from typing import Any
from urllib.parse import quote_plus, urlencode

from urllib3 import encode_multipart_formdata

CSRF_TOKEN = "b" * 32
TIMEOUT_SECONDS = 120
MIN_POLL_SECONDS = 0.03

type Body = dict[str, Any]
"""Request fields. A `file` field, of (filename, content), makes it a multipart request."""


def compute_p95(values: list[float]) -> float:
    return quantiles(values, n=20, method="inclusive")[-1] if len(values) > 1 else values[0]


def wait_until(condition: Callable[[], object], description: str, timeout_seconds: float = TIMEOUT_SECONDS) -> None:
    """Poll `condition` at intervals of a twentieth of the elapsed time, until it is true."""
    start_time = time.monotonic()
    while not condition():
        if (elapsed_seconds := time.monotonic() - start_time) > timeout_seconds:
            raise TimeoutError(f"Timed out after {timeout_seconds} seconds, waiting for {description}.")
        time.sleep(max(MIN_POLL_SECONDS, elapsed_seconds / 20))


class UnexpectedStatusError(Exception):
    pass


@dataclass
class SiteClient:
    port: int
    context: dict[str, Any]
    """The user's `session` and `token`, and the values of the placeholders in URL templates."""
    latencies: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    """Milliseconds, by method and URL template."""

    def time_request(self, method: str, url_template: str, body: Body | None = None) -> Any:
        """Send a request and record its latency. Return the response's JSON object, or else its bytes."""
        start_time = time.perf_counter()
        status, content = self.send_request(method, url_template, body)
        if status >= (300 if method == "GET" else 400):
            raise UnexpectedStatusError(f"{method} {url_template} returned status {status}: {content[:200]!r}")
        self.latencies[f"{method} {url_template}"].append(1000 * (time.perf_counter() - start_time))
        return json.loads(content) if content[:1] == b"{" else content

    def fetch_ranked_keys(self, url_template: str) -> list[str]:
        """Return the resource keys in a list of recommendations or of related works."""
        return [entry["resource"]["key"] for entry in self.time_request("GET", url_template)["results"]]

    def send_request(self, method: str, url_template: str, body: Body | None = None) -> tuple[int, bytes]:
        url = url_template.format_map({name: quote_plus(str(value)) for name, value in self.context.items()})
        is_api_request, headers = url.startswith("/api/v1/"), {}
        if is_api_request and "token" in self.context:
            headers = {"Authorization": f"Token {self.context['token']}"}
        elif "session" in self.context:
            cookie = f"sessionid={self.context['session']}; csrftoken={CSRF_TOKEN}"
            headers = {"Cookie": cookie, "X-CSRFToken": CSRF_TOKEN}
        encoded_body = None
        if body is not None:
            encoded_body, headers["Content-Type"] = _encode_body(body, is_api_request)
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECONDS)) as connection:
            connection.request(method, url, encoded_body, headers)
            response = connection.getresponse()
            return response.status, response.read()


def _encode_body(body: Body, is_api_request: bool) -> tuple[bytes, str]:
    """Return the encoded `body` and its content type."""
    if "file" in body:
        return encode_multipart_formdata(body)
    if is_api_request:
        return json.dumps(body).encode(), "application/json"
    return urlencode(body).encode(), "application/x-www-form-urlencoded"
