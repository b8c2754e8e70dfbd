"""The large derived arrays, which a backup omits and a restore computes again.

The small models stay in a backup, and so do the text vectors, which take hours to compute.
"""

from jobs.queue import ProgressCallback

OMITTED_ARTIFACTS = (
    *("tokens", "search-index", "text-vectors", "ranking", "held-out"),
    *("duplicates", "full-text", "tagged", "vector-queue"),  # These hold marks, which a restore invalidates.
)
"""Each name also stands for those that extend it with a hyphen, such as its delta's."""

_IS_OMITTED = " OR ".join(f"name = '{name}' OR name LIKE '{name}-%'" for name in OMITTED_ARTIFACTS)
_IS_EXTERNAL = "size > 0 AND NOT EXISTS (SELECT 1 FROM jobs_chunk WHERE file_id = jobs_storedfile.id)"
_OMITTED_FILE_IDS = f"SELECT id FROM jobs_storedfile WHERE {_IS_OMITTED} OR ({_IS_EXTERNAL})"
ROW_CONDITIONS = {
    "jobs_storedfile": f"id NOT IN ({_OMITTED_FILE_IDS})",
    "jobs_chunk": f"file_id NOT IN ({_OMITTED_FILE_IDS})",
}
"""By table, the SQL condition for the rows that a backup holds."""


def rebuild_omitted_artifacts(progress: ProgressCallback) -> None:
    """Compute what requests read, so that the site is complete when it starts. Jobs compute the rest."""
    from library.embeddings.matrix import publish_matrix
    from library.search.inverted.storage import update_segments
    from library.tokens.store import update_tokens
    from recommender.ranking.training import train_model

    update_tokens()
    update_segments()
    publish_matrix()
    train_model(progress)
