"""The Celery app. A message only wakes a worker: the `Job` row is the source of truth."""

import signal
import ssl
import warnings
from typing import Any, NoReturn

from celery import Celery, signals
from celery.exceptions import SecurityWarning, WorkerShutdown
from django.conf import settings
from django.db import close_old_connections
from filelock import FileLock

from jobs import runner, sweeper
from jobs.queue import QUICK_QUEUE, SLOW_QUEUE

SWEEP_INTERVAL_SECONDS = settings.JOB_LEASE_SECONDS / 3

# Celery's warning about running as root concerns pickle, which this app does not accept, and an option that it lacks.
warnings.filterwarnings("ignore", category=SecurityWarning)

# The Django fixup would put the working directory first on `sys.path`. The tasks below manage their own connections.
app = Celery("bookwheel", fixups=set())
app.conf.update(
    task_acks_late=True,
    task_ignore_result=True,
    task_publish_retry=False,
    task_default_queue=QUICK_QUEUE,
    # No limit: a failed acknowledgement never frees its prefetch slot, so a limit would stop the worker for good.
    # The solo pool runs each job inside the consumer's loop, which therefore fetches one message at a time anyway.
    worker_prefetch_multiplier=0,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    # No effect on the solo pool, which notices a lost connection only between jobs. False logs a deprecation warning.
    worker_cancel_long_running_tasks_on_connection_loss=True,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={
        queue: {
            "task": "sweep",
            "schedule": SWEEP_INTERVAL_SECONDS,
            "args": [queue],
            # Sweep messages accumulate during a long job, and the older ones are redundant.
            "options": {"queue": queue, "expires": 2 * settings.JOB_LEASE_SECONDS},
        }
        for queue in (QUICK_QUEUE, SLOW_QUEUE)
    },
)

if settings.REDIS_URL:
    app.conf.broker_url = settings.REDIS_URL
    app.conf.broker_transport_options = {**settings.REDIS_TIMEOUTS, "max_retries": 0}
    if settings.REDIS_URL.startswith("rediss://"):
        # kombu verifies nothing by default. `ssl_*` options in the URL replace these with redis-py's equal defaults.
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
else:
    from kombu.transport.sqlalchemy import Transport

    from bookwheel.embedded_broker import EmbeddedChannel, delete_delivered_messages, open_queue_database

    Transport.Channel = EmbeddedChannel
    # As a transport option, the interval is forwarded to SQLAlchemy, which rejects it.
    Transport.polling_interval = 0.05
    app.conf.broker_url = f"sqla+sqlite:///{settings.QUEUE_FILE}"
    app.conf.broker_transport_options = {"creator": open_queue_database, "max_overflow": -1}


def declare_queues() -> None:
    """Connect to the broker and declare the queues, under a file lock: the SQLite broker's set-up has a race."""
    with FileLock(settings.DATA_DIR / "queue.lock"), app.producer_or_acquire() as producer:
        for queue in (QUICK_QUEUE, SLOW_QUEUE):
            producer.maybe_declare(app.amqp.queues[queue])


@app.task(name="run")
def run_job(job_id: int) -> None:
    close_old_connections()
    runner.run_job(job_id)


@app.task(name="sweep")
def sweep_queue(queue: str) -> None:
    close_old_connections()
    sweeper.sweep_queue(queue)
    if not settings.REDIS_URL:
        delete_delivered_messages()


@signals.worker_ready.connect
def initialize_worker(**kwargs: Any) -> None:
    """Install the shutdown signal handlers, and request a sweep of each queue that this worker consumes."""
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, stop_worker)
    for queue in app.amqp.queues.consume_from:
        sweep_queue.apply_async([queue], queue=queue)


def stop_worker(*signal_arguments: object) -> NoReturn:
    """Interrupt the running job, which `run_job` then requeues. Celery's own handler would wait for it to finish."""
    raise WorkerShutdown(0)
