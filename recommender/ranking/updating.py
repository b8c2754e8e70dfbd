"""Incremental updates of the ranking model: new and edited records become recommendable without a training."""

import numpy as np

from library.changes.log import create_mark, find_changed_ids
from library.models.resources import Resource
from recommender.data.corpus import load_catalogue
from recommender.data.editions import find_affected_publications, update_editions
from recommender.engine.arrays import replace_rows
from recommender.engine.scoring import Array, Arrays
from recommender.ranking.model import RANKING_ARTIFACT, ServingModel, load_trained_model
from recommender.ranking.schedule import SCHEDULE


def update_model(model: ServingModel) -> list[int]:
    """Store `model` with the resources that changed since it was built, and return their ids."""
    mark, uses_text_model = create_mark(), model.scorer.content.uses_text_model
    changed_ids = find_changed_ids(
        model.catalogue_mark, include_vectors=uses_text_model, limit=SCHEDULE.max_update_size
    )
    if not changed_ids or not len(model.resource_ids):
        return []
    corpus, columns = load_catalogue(Resource.objects.filter(pk__in=changed_ids))
    items = model.find_items(columns["resource_ids"])
    is_new = items < 0
    items[is_new] = len(model.resource_ids) + np.arange(is_new.sum())
    arrays = {
        **model.arrays,
        **_merge_columns(model.arrays, items, columns),
        **model.scorer.update_items(items, corpus).to_arrays(),
        "catalogue_mark": np.array(mark),
        "updated_count": model.arrays["updated_count"] + len(changed_ids),
    }
    if (np.diff(arrays["resource_ids"]) < 0).any():
        # A slow transaction committed an id below the model's highest. The unknown mark makes a training due.
        arrays = {**model.arrays, "catalogue_mark": np.array(0)}
    update_editions(find_affected_publications(changed_ids))
    if load_trained_model() is model:
        RANKING_ARTIFACT.save(arrays)
    return changed_ids


def _merge_columns(arrays: Arrays, items: Array, columns: Arrays) -> dict[str, Array]:
    """Return the model's `arrays` that `columns` also has, with the rows of `columns` at `items`."""
    codes = np.union1d(arrays["language_codes"], columns["language_codes"])
    old, new = (
        {**part, "language_indices": np.searchsorted(codes, part["language_codes"])[part["language_indices"]]}
        for part in (arrays, columns)
    )
    merged = {name: replace_rows(old[name], items, new[name]) for name in columns if name != "language_codes"}
    return merged | {"language_codes": codes, "language_indices": merged["language_indices"].astype(np.int16)}
