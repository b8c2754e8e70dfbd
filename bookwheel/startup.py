"""Start-up checks and preloading for web and worker processes."""

import gc
from contextlib import suppress
from importlib import import_module

from django.conf import settings
from django.core.management.base import CommandError
from django.db import Error, connection
from django.template.loader import get_template
from django.urls import reverse
from django.utils.crypto import salted_hmac

from bookwheel.models import SharedKey
from jobs import runner
from jobs.queue import broker_circuit_breaker
from jobs.storage import artifacts

WARM_UP_QUERY = "library"


def check_secret_key() -> None:
    """Raise CommandError if `SECRET_KEY` differs from the key whose fingerprint the database stores.

    Machines with different keys would reject each other's sessions and signed links.
    """
    if not settings.DATABASE_URL:
        return
    fingerprint = salted_hmac("bookwheel.SharedKey", "", algorithm="sha256").hexdigest()
    if SharedKey.objects.get_or_create(pk=1, defaults={"fingerprint": fingerprint})[0].fingerprint != fingerprint:
        raise CommandError(
            "This machine's secret key is not the one that the database was first used with. Give every machine the "
            "same BOOKWHEEL_SECRET_KEY. If you are changing the key, run `bookwheel forget_secret_key` first."
        )


def connect_to_broker() -> None:
    from bookwheel.celery import declare_queues

    broker_circuit_breaker.call_with_fallback(declare_queues, lambda: None)


def warm_up_process() -> None:
    """Preload modules, URLs, templates and artifacts, to remove their latency from the first request or job."""
    from recommender.ranking import model

    import_module("library.search.ranking")
    import_module("recommender.reading_lists.generation")
    import_module("recommender.ratings.prediction")
    reverse("home")
    runner.load_tasks()
    get_template("base.html")
    with suppress(Error):  # A process must start even while the database is down.
        for artifact in list(artifacts.artifact_registry.values()):
            artifact.load()
        model.warm_up_model()
    connection.close()
    # These objects live as long as the process, and garbage collections that traverse them would stall requests.
    gc.freeze()


def warm_up_indexes() -> None:
    """Rank and search once. That loads the text model, which takes too long to delay the start of the server for."""
    from library.search import search_catalogue
    from recommender.ranking.model import warm_up_model

    warm_up_model()
    search_catalogue(WARM_UP_QUERY, limit=0)


def start_prefetcher() -> None:
    from jobs.storage.prefetching import Prefetcher

    Prefetcher(warm_up_indexes).start_thread()
