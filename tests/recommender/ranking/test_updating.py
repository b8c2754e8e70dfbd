import numpy as np
import pytest

from library.models.resources import Resource
from recommender.feedback import save_feedback
from recommender.interests.topics import add_topic
from recommender.models.publications import Publication
from recommender.ranking.filters import Filters
from recommender.ranking.model import load_trained_model
from recommender.ranking.recommendations import recommend_resources
from recommender.ranking.schedule import is_training_due
from recommender.ranking.training import train_model
from recommender.ranking.updating import update_model
from tests.helpers import make_resource


@pytest.fixture
def model(catalogue):
    train_model()
    return load_trained_model()


def recommend_titles(user, **options):
    return [entry.resource.title for entry in recommend_resources(user, **options)]


def test_new_record_with_unknown_words_is_recommended_without_training(ada, model):
    resource = make_resource(title="Perowskite in der Photovoltaik", language="de")
    add_topic(ada, "Perowskit Photovoltaik")
    assert resource.title not in recommend_titles(ada)
    assert update_model(model) == [resource.pk]
    assert load_trained_model().training_start_time == model.training_start_time
    assert recommend_titles(ada)[0] == resource.title
    assert recommend_titles(ada, filters=Filters(languages=("de",))) == [resource.title]


def test_edited_record_is_matched_by_its_new_text_and_year(ada, catalogue, model):
    edited = catalogue["law"][0]
    edited.title, edited.year = "Tidal marshes", 1801
    edited.save()
    update_model(model)
    add_topic(ada, "tidal marshes")
    assert recommend_titles(ada, filters=Filters(year_to=1802)) == ["Tidal marshes"]
    assert load_trained_model().resource_ids.tolist() == model.resource_ids.tolist()


def test_new_record_is_a_seed_for_the_trained_ones(ada, catalogue, model):
    original = catalogue["law"][0]
    resource = make_resource(title=f"More about {original.title}", abstract=original.abstract)
    update_model(model)
    save_feedback(ada, resource, saved=True)
    assert original.title in recommend_titles(ada)[:3]


def test_update_extends_every_array_that_has_a_row_for_each_item(model):
    item_count = len(model.resource_ids)
    names = [name for name, array in model.arrays.items() if array.shape[:1] == (item_count,)]
    names = [name for name in names if not name.startswith("prototypes-") and not name.endswith(("-data", "-indices"))]
    make_resource()
    update_model(model)
    arrays = load_trained_model().arrays
    assert {len(arrays[name]) for name in names} == {item_count + 1}
    assert [arrays[name].dtype for name in names] == [model.arrays[name].dtype for name in names]


def test_deletion_only_advances_the_mark(catalogue, model):
    deleted_id = catalogue["law"][0].pk
    Resource.objects.filter(pk=deleted_id).delete()
    assert update_model(model) == [deleted_id]
    updated_model = load_trained_model()
    assert update_model(updated_model) == []
    assert np.array_equal(updated_model.scorer.content.get_embeddings(), model.scorer.content.get_embeddings())


def test_update_never_replaces_a_newer_model(model):
    make_resource()
    train_model()
    newer_model = load_trained_model()
    update_model(model)
    assert load_trained_model() is newer_model


def test_record_committed_below_the_highest_id_makes_training_due(catalogue, monkeypatch):
    gap_id = catalogue["law"][0].pk
    Resource.objects.filter(pk=gap_id).delete()
    train_model()
    make_resource(pk=gap_id)
    update_model(load_trained_model())
    model = load_trained_model()
    monkeypatch.setattr("time.time", lambda: model.training_start_time + 3600)
    assert gap_id not in model.resource_ids
    assert is_training_due(model)


@pytest.mark.parametrize("is_catalogued", [True, False])
def test_update_links_and_unlinks_editions_of_a_publication(ada, model, is_catalogued):
    citation = {"title": "Tidal marshes", "authors": "Lovelace, Ada"}
    fields = {"resource": make_resource(**citation)} if is_catalogued else citation
    publication = Publication.objects.create(person=ada, **fields)
    update_model(model)
    edition = make_resource(title="Tidal marshes: a second look", authors="Lovelace, Ada")
    update_model(load_trained_model())
    assert [row.resource for row in publication.editions.all()] == [edition]
    edition.title = "Mountain lakes"
    edition.save()
    update_model(load_trained_model())
    assert not publication.editions.exists()
