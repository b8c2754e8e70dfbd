"""Steps that run inside the installation under test: `python -m benchmarks.steps FUNCTION [ARGUMENT ...]`."""
# ruff: noqa: E402

import json
import random
import signal
import sys
import time
import zlib
from datetime import timedelta
from functools import cache
from itertools import batched
from typing import Any

import django

django.setup()

import numpy as np
from django.conf import settings
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from accounts import groups
from accounts.librarians import grant_librarian_role
from accounts.models.people import Person
from accounts.models.subscriptions import Subscription
from accounts.models.tokens import Token
from benchmarks.generator import HEAVY_USERNAME
from bookwheel.processes import lower_priority
from jobs import runner
from jobs.models import Job
from jobs.queue import ignore_progress
from library.embeddings.texts import build_text, compute_digest
from library.models.resources import Resource
from library.models.vectors import TextModel, TextVector
from recommender.related.links import sign_id

CLIENT_COUNT, GROUP_SIZE, LARGE_GROUP_SIZE = 50, 5, 200
EMBEDDING_DIMENSIONS = 384
JOB_TIMEOUT_SECONDS = 900
IDLE_PERIOD = timedelta(minutes=10)


def index_catalogue() -> None:
    """Embed, index and tag every resource."""
    from library.indexing.pipeline import index_all

    index_all(ignore_progress)


def embed_catalogue() -> None:
    from library.embeddings.vectors import update_vectors

    update_vectors()


def tag_catalogue() -> dict[str, tuple[str, float | None]]:
    """Tokenize, train the tagger and tag. Return each suggested first discipline and its certainty, by key."""
    from library.tagging.suggestions import update_suggestions
    from library.tokens.store import update_tokens

    update_tokens()
    update_suggestions()
    rows = Resource.objects.exclude(certainty=None).values_list("key", "discipline", "certainty")
    return {key: (slug, certainty) for key, slug, certainty in rows}


def train_ranking() -> None:
    from recommender.interests.reclustering import update_stale_interests
    from recommender.ranking.training import train_model

    train_model()
    update_stale_interests(ignore_progress)


def republish_ranking_model() -> None:
    """Store the current ranking model again, as the result of a new training."""
    from recommender.ranking.model import RANKING_ARTIFACT

    if not (arrays := RANKING_ARTIFACT.load()):
        sys.exit("There is no ranking model to publish.")
    RANKING_ARTIFACT.save({**arrays, "start_time": np.array(time.time()), "end_time": np.array(time.time())})


def create_synthetic_embeddings() -> None:
    """Store each resource's embedding as a sum of random word vectors. The text model would take hours."""

    @cache
    def get_word_vector(word: str) -> np.ndarray:
        return np.random.default_rng(zlib.crc32(word.encode())).standard_normal(EMBEDDING_DIMENSIONS, np.float32)

    model, rows = TextModel.objects.get_or_create(name=settings.TEXT_MODEL)[0], []
    for pk, changed, *text_fields in Resource.objects.values_list("pk", "changed", "title", "subjects", "abstract"):
        text = build_text(*text_fields)
        vector_sum = sum(map(get_word_vector, set(text.lower().split()[:30])), np.zeros(EMBEDDING_DIMENSIONS))
        values = (vector_sum / np.linalg.norm(vector_sum)).astype("<f2").tobytes()
        digest = compute_digest(text)
        rows.append(TextVector(resource_id=pk, model=model, digest=digest, checked=changed, values=values))
    TextVector.objects.bulk_create(rows, batch_size=2000)


def enable_collaboration() -> None:
    Person.objects.update(collaborate=True, unclaimed=False)


@transaction.atomic
def create_client_contexts() -> list[dict[str, Any]]:
    """Sign in a librarian, the heavy user, the owner of a large group, then `CLIENT_COUNT` users in small groups."""
    rng, all_users = random.Random(0), list(Person.objects.exclude(username=HEAVY_USERNAME).order_by("pk"))
    users, large_group_users = rng.sample(all_users, CLIENT_COUNT), rng.sample(all_users, LARGE_GROUP_SIZE)
    contexts = [_create_credentials(grant_librarian_role(Person.objects.create(username="librarian")))]
    contexts.append(_create_credentials(Person.objects.get(username=HEAVY_USERNAME)))
    contexts.append(_create_credentials(large_group_users[0]) | {"group": _create_group(*large_group_users)})
    for members in batched(users, GROUP_SIZE):
        group_id = _create_group(*members)
        contexts += [
            _create_credentials(user) | {"group": group_id, "is_owner": user == members[0]} for user in members
        ]
    return contexts


def _create_group(owner: Person, *invitees: Person) -> int:
    membership = groups.create_group(owner, f"Group of {owner.username}")
    for user in invitees:
        user.update(added_by_operator=True)  # An account that only has imported loans cannot be invited.
        groups.invite_users(membership, [user.username])
        groups.join_group(groups.get_invitation(user, membership.group_id), [])
    return membership.group_id


def _create_credentials(user: Person) -> dict[str, Any]:
    client = Client()
    client.force_login(user)
    Subscription.reset_feed(user, enabled=True)
    secrets = {"session": client.cookies["sessionid"].value, "token": Token.issue(user)}
    secrets |= {"feed": Subscription.get_for_user(user).feed_secret, "signed_id": sign_id(1)}
    return {"person": user.pk, "citation_format": "ris", **secrets}


def list_routes(resolver: URLResolver | None = None) -> list[str]:
    return [
        f"{entry.pattern}{suffix}"
        for entry in (resolver or get_resolver()).url_patterns
        for suffix in (list_routes(entry) if isinstance(entry, URLResolver) else [""])
    ]


def run_task(task_name: str) -> None:
    job = runner.load_tasks()[task_name].enqueue()
    runner.run_job(job.pk)
    job.refresh_from_db()
    if job.status != Job.Status.DONE:
        sys.exit(f"Job {task_name} ended with status {job.status}: {job.error}")


def run_remaining_tasks() -> None:
    """Run each scheduled task that has never run, and then the jobs that are waiting."""
    for task in runner.load_tasks().values():
        if task.interval and not Job.objects.filter(name=task.name, status=Job.Status.DONE).exists():
            run_task(task.name)
    for job_id in Job.objects.filter(status=Job.Status.WAITING).values_list("pk", flat=True):
        runner.run_job(job_id)


def measure_idle_tasks() -> dict[str, float]:
    """Return the processor seconds in each `IDLE_PERIOD` of the tasks that run at least hourly, in a warm worker."""
    seconds = {}
    for task in runner.load_tasks().values():
        if task.interval and task.interval <= timedelta(hours=1):
            run_task(task.name)
            start_time = time.process_time()
            run_task(task.name)
            seconds[task.name] = (time.process_time() - start_time) * (IDLE_PERIOD / task.interval)
    return seconds


def retrain_models(timeout_seconds: str) -> None:
    """Train the ranking and rating models as the slow worker does, at its priority. Stop after `timeout_seconds`."""
    from recommender.ratings.training import train_model
    from recommender.retraining import retrain_ranking

    signal.signal(signal.SIGALRM, lambda *_: sys.exit())
    signal.alarm(int(timeout_seconds))
    lower_priority()
    retrain_ranking()
    train_model()


def wait_for_jobs() -> None:
    deadline = time.monotonic() + JOB_TIMEOUT_SECONDS
    while Job.objects.filter(status__in=[Job.Status.WAITING, Job.Status.RUNNING]).exists():
        if time.monotonic() > deadline:
            sys.exit(f"Jobs are still waiting or running after {JOB_TIMEOUT_SECONDS} seconds.")
        time.sleep(0.5)


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
