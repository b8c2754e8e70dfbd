"""The modules that declare background tasks with `@job`. Every worker imports them."""

TASK_MODULES = [
    "bookwheel.backup.tasks",
    "bookwheel.demo.tasks",
    "bookwheel.submissions.tasks",
    "recommender.arrivals.tasks",
    "recommender.collaborators.tasks",
    "recommender.comparisons.tasks",
    "recommender.dashboard.tasks",
    "recommender.evaluation.tasks",
    "recommender.interests.tasks",
    "recommender.merging.tasks",
    "recommender.own_libraries.tasks",
    "recommender.privacy.tasks",
    "recommender.publications.tasks",
    "recommender.purchases.tasks",
    "recommender.retraining",
    "recommender.ratings.tasks",
    "recommender.reading_lists.tasks",
    "recommender.usage.tasks",
    "library.bulk_edits.tasks",
    "library.duplicates.tasks",
    "library.harvesting.tasks",
    "library.indexing.tasks",
    "library.uploads.tasks",
    "accounts.tasks",
    "jobs.tasks",
]

RESOURCE_USER_COUNTER = "recommender.data.popularity.count_resource_users"
"""Orders the backlog of text vectors. The catalogue cannot import the app that has the feedback."""
