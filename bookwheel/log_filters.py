import logging

from django.http import HttpRequest

UNRESOLVED_ROUTE = "(no route)"


class RequestPathFilter(logging.Filter):
    """Replaces a failed request's path with its route. A path can hold a resource's id or a private link's secret."""

    def filter(self, record: logging.LogRecord) -> bool | logging.LogRecord:
        request = getattr(record, "request", None)
        if not isinstance(request, HttpRequest) or not isinstance(record.args, tuple):
            return True
        logged_path = request.path.encode("unicode_escape").decode("ascii")  # As Django's `log_message` escapes it.
        route = f"/{request.resolver_match.route}" if request.resolver_match else UNRESOLVED_ROUTE
        arguments = tuple(route if argument == logged_path else argument for argument in record.args)
        return logging.makeLogRecord(vars(record) | {"args": arguments})
