"""The broker without Redis: kombu's SQLAlchemy transport on a SQLite file."""

import sqlite3
from contextlib import closing
from functools import cache
from queue import Empty
from typing import Any

from django.conf import settings
from kombu.transport.sqlalchemy import Channel

from jobs.outages import suppress_outages

SELECT_PENDING_MESSAGE = (
    "SELECT 1 FROM kombu_message JOIN kombu_queue ON kombu_queue.id = queue_id WHERE visible AND name = ? LIMIT 1"
)


def open_queue_database() -> sqlite3.Connection:
    connection = sqlite3.connect(settings.QUEUE_FILE, timeout=2, check_same_thread=False)
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")
    return connection


_get_polling_connection = cache(open_queue_database)


def delete_delivered_messages() -> None:
    with closing(open_queue_database()) as connection, connection:
        connection.execute("DELETE FROM kombu_message WHERE NOT visible")


class EmbeddedChannel(Channel):
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        """Report an empty queue during an outage. On an error, Celery would reconnect and log in a busy loop."""
        with suppress_outages():
            # Workers poll 20 times a second. kombu's `_get` takes the write lock, and its ORM queries take 2 ms.
            if _get_polling_connection().execute(SELECT_PENDING_MESSAGE, [queue]).fetchall():
                return super()._get(queue)
        self.session.rollback()
        raise Empty
