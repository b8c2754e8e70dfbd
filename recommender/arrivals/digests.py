"""Email digests of new arrivals."""

import email.message
import email.policy
import logging
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from email.utils import make_msgid
from enum import Enum, auto
from typing import Any

from django.conf import settings
from django.core.mail import DNS_NAME, EmailMultiAlternatives
from django.db import Error
from django.db.models import F, Q, QuerySet
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.encoding import iri_to_uri
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from accounts.languages import use_language_of
from accounts.models.subscriptions import Subscription
from jobs.queue import PermanentJobError, ProgressCallback, RetryableJobError, ignore_progress
from library.models.resources import Resource
from recommender import mail_delivery
from recommender.arrivals.follows import Arrival, FollowedWork
from recommender.arrivals.matching import find_matching_arrivals
from recommender.models.usage import Metric, Surface
from recommender.ranking.model import load_trained_model
from recommender.usage.events import record_usage
from recommender.usage.flushing import flush_events

MAX_DIGEST_ITEMS = 10

TAGGING_DELAY = timedelta(hours=1)
"""A resource catalogued more recently than this is deferred to the next digest, as it may have no disciplines yet."""
SCHEDULE_TOLERANCE = timedelta(minutes=30)
"""The job runs hourly. Without this tolerance, each digest would be sent an hour later in the day than the last."""
RETRY_PERIOD = timedelta(days=5)
"""How long a digest that fails on a reachable server is retried (RFC 5321, section 4.5.4.1)."""
MAX_CONSECUTIVE_TIMEOUTS = 3
"""This many end a run, so that a stalled server does not block the slow queue for one timeout per subscriber."""

logger = logging.getLogger(__name__)


class Outcome(Enum):
    SKIPPED = auto()
    SENT = auto()
    DEFERRED = auto()
    UNACKNOWLEDGED = auto()
    DROPPED = auto()


class DigestMessage(EmailMultiAlternatives):
    def message(self, *, policy: Any = email.policy.default) -> email.message.EmailMessage:
        """Keep `List-Unsubscribe` on one line.

        The default policy folds a long URL as RFC 2047 encoded words, which RFC 2369 does not allow in this header.
        """
        message = super().message(policy=policy.clone(refold_source="none"))
        del message["List-Unsubscribe"]
        message.set_raw("List-Unsubscribe", self.extra_headers["List-Unsubscribe"])
        return message


def get_due_subscriptions(until: datetime) -> QuerySet[Subscription]:
    """Return the subscriptions whose period has elapsed at `until`, for active users with an email address."""
    is_due = Q()
    for frequency, period in Subscription.PERIODS.items():
        is_due |= Q(frequency=frequency, covered__lte=until - period + SCHEDULE_TOLERANCE)
    subscriptions = Subscription.objects.filter(is_due, person__is_active=True)
    return subscriptions.exclude(person__email="").select_related("person")


def is_model_up_to_date(until: datetime) -> bool:
    """Return whether the ranking model includes every resource catalogued up to `until`.

    A digest sent with an older model would skip the missing resources permanently.
    """
    model = load_trained_model()
    if model is None:
        return False
    # With a condition on `created`, SQLite would scan that index for the whole catalogue.
    missing_resources = Resource.objects.filter(pk__gt=model.resource_ids.max(initial=0).item())
    return all(created > until for created in missing_resources.values_list("created", flat=True))


def send_digests(progress: ProgressCallback = ignore_progress) -> None:
    """Send every digest that is due, unless mail is disabled or the ranking model is outdated.

    Raise RetryableJobError if a digest is still pending afterwards, or else PermanentJobError if one was dropped.
    """
    until = timezone.now() - TAGGING_DELAY
    if not settings.MAIL_ENABLED or not is_model_up_to_date(until):
        return
    try:
        outcome_counts = _send_due_digests(until, progress)
    except mail_delivery.ServerUnavailableError as error:
        logger.error("The mail server accepts no digests: %s", error.__cause__)
        message = _("The mail server is unavailable (%(error)s). The digests are kept and will be tried again.")
        raise RetryableJobError(message % {"error": error}) from None
    if count := outcome_counts[Outcome.DEFERRED] + outcome_counts[Outcome.UNACKNOWLEDGED]:
        message = _("Digests that are not sent yet and will be tried again: %(count)d. The worker's log says why.")
        raise RetryableJobError(message % {"count": count})
    if count := outcome_counts[Outcome.DROPPED]:
        message = _("Digests that were refused and will not be tried again: %(count)d. The worker's log says why.")
        raise PermanentJobError(message % {"count": count})


def _send_due_digests(until: datetime, progress: ProgressCallback) -> Counter[Outcome]:
    """Send the digests with the fewest attempts first, so that a failing one never blocks the others."""
    subscription_ids = list(get_due_subscriptions(until).order_by("attempt_count", "pk").values_list("pk", flat=True))
    outcome_counts, timeout_count = Counter[Outcome](), 0
    for processed_count, subscription_id in enumerate(subscription_ids, 1):
        outcome = send_digest(subscription_id, until)
        outcome_counts[outcome] += 1
        if outcome is not Outcome.SKIPPED:
            timeout_count = timeout_count + 1 if outcome is Outcome.UNACKNOWLEDGED else 0
        if timeout_count == MAX_CONSECUTIVE_TIMEOUTS:
            break
        progress(processed_count, len(subscription_ids))
    return outcome_counts


def send_digest(subscription_id: int, until: datetime) -> Outcome:
    """Send the pending digest of `subscription_id`, or else one of the arrivals up to `until`, if it is still due.

    The period and the Message-ID are stored before sending, and `covered` advances only afterwards. A crash or a
    timeout can therefore repeat a digest, under the same Message-ID, but never lose it.
    """
    due_subscription = get_due_subscriptions(until).filter(pk=subscription_id)
    due_subscription.filter(pending_until=None).update(pending_until=until, message_id=make_msgid(domain=str(DNS_NAME)))
    due_subscription.update(attempt_count=F("attempt_count") + 1)
    subscription = due_subscription.first()
    if subscription is None or subscription.pending_until is None:
        return Outcome.SKIPPED
    pending_subscription = due_subscription.filter(message_id=subscription.message_id)
    with use_language_of(subscription.person):
        outcome = _attempt_delivery(subscription, subscription.pending_until, pending_subscription)
    if outcome in (Outcome.DEFERRED, Outcome.UNACKNOWLEDGED):
        if until - subscription.pending_until < RETRY_PERIOD:
            return outcome
        outcome = Outcome.DROPPED
    pending_subscription.update(covered=subscription.pending_until, **Subscription.NO_PENDING_DIGEST)
    return outcome


def _attempt_delivery(
    subscription: Subscription, until: datetime, pending_subscription: QuerySet[Subscription]
) -> Outcome:
    """Build and send the digest. `pending_subscription` is empty once its user has unsubscribed or erased their data.

    Each attempt builds the message again, so that no record of the recommended resources is stored.
    """
    try:
        recommendations = find_matching_arrivals(subscription, subscription.covered, until, MAX_DIGEST_ITEMS)
        if not recommendations:
            return Outcome.SKIPPED
        with mail_delivery.open_mailer() as mailer:
            if not (current_subscription := pending_subscription.first()):
                return Outcome.SKIPPED
            message = build_digest_message(current_subscription, recommendations)
            mail_delivery.deliver_message(mailer, message, subscription.attempt_count)
    except mail_delivery.ServerUnavailableError, Error:
        raise
    except mail_delivery.DeliveryError as error:
        logger.warning("The mail server did not accept the digest for user %s: %s", subscription.pk, error)
        if isinstance(error, mail_delivery.MessageRefusedError):
            return Outcome.DROPPED
        return Outcome.DEFERRED if isinstance(error, mail_delivery.MessageDeferredError) else Outcome.UNACKNOWLEDGED
    except Exception:
        logger.exception("Cannot build the digest for user %s", subscription.pk)
        return Outcome.DEFERRED
    resources = (recommendation.resource for recommendation in recommendations)
    record_usage(Metric.SHOWN, Surface.DIGEST, resources, nonce=subscription.message_id)
    flush_events()
    return Outcome.SENT


def build_digest_message(subscription: Subscription, recommendations: Sequence[Arrival]) -> DigestMessage:
    """Return a text and HTML message that lists `recommendations`, with one-click unsubscribe headers."""
    context = {
        "recommendations": recommendations,
        "has_followed_works": any(isinstance(arrival, FollowedWork) for arrival in recommendations),
        "subscription": subscription,
        "site_url": settings.SITE_URL,
        "link_query": f"?via={Surface.DIGEST}",
        "library": settings.LIBRARY_NAME,
    }
    count = len(recommendations)
    subject = ngettext("%d new arrival for you", "%d new arrivals for you", count) % count
    headers = {
        "Message-ID": subscription.message_id,
        "List-Unsubscribe": f"<{iri_to_uri(subscription.unsubscribe_url)}>",
        "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
        "Auto-Submitted": "auto-generated",
    }
    body = render_to_string("recommender/arrivals/digest.txt", context)
    message = DigestMessage(
        settings.ACCOUNT_EMAIL_SUBJECT_PREFIX + subject, body, to=[subscription.person.email], headers=headers
    )
    message.attach_alternative(render_to_string("recommender/arrivals/digest.html", context), "text/html")
    return message
