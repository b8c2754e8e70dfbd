"""Retention periods, access for visitors, and the links in the footer."""

from datetime import timedelta

from .environment import env, read_http_url, read_rate, validate_variable


def _read_retention_period(variable: str) -> timedelta | None:
    """Return the number of days in `variable` as a period, or None, for no limit, if it is unset."""
    value, expected = env.str(variable, default="").strip(), "a whole number of days from 1 to 99999, or empty"
    return timedelta(days=int(value)) if validate_variable(variable, value, r"[1-9][0-9]{0,4}", expected) else None


LOAN_RETENTION = _read_retention_period("BOOKWHEEL_LOAN_RETENTION_DAYS")
UNCLAIMED_RETENTION = _read_retention_period("BOOKWHEEL_UNCLAIMED_RETENTION_DAYS")

_public_catalogue = env.str("BOOKWHEEL_PUBLIC_CATALOGUE", default="").strip().lower()
validate_variable("BOOKWHEEL_PUBLIC_CATALOGUE", _public_catalogue, "true|false|1|0", "true or false")
PUBLIC_CATALOGUE = _public_catalogue in ("true", "1")
VISITOR_RATE = read_rate("BOOKWHEEL_VISITOR_RATE", "120/minute")

PRIVACY_NOTICE_URL = read_http_url("BOOKWHEEL_PRIVACY_URL")
ACCESSIBILITY_STATEMENT_URL = read_http_url("BOOKWHEEL_ACCESSIBILITY_URL")
