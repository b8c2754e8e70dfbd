"""A small group's list must reveal nothing about one book that a member dismissed, rated low or saved."""

import numpy as np
import pytest

from recommender.feedback import save_feedback
from recommender.interests.service import list_interests
from recommender.models.feedback import CRITERIA, Feedback
from recommender.models.reading_lists import ReadingList, Scorer, Strategy
from recommender.publications.service import confirm_resources
from recommender.ranking import training
from recommender.ranking.model import RANKING_ARTIFACT
from recommender.ratings import training as rating_training
from recommender.reading_lists import drafts
from tests.helpers import make_resource, make_user


@pytest.fixture
def build_draft(group_client):
    """A function that returns all that a list of the group would store. Members see a subset of it."""
    training.train_model()

    def build_with_options(**options):
        reading_list = ReadingList(group=group_client.group, **{"length": 30, "strategy": Strategy.FAIR, **options})
        return drafts.build_draft(reading_list)

    return build_with_options


def add_negative_feedback(user, catalogue):
    """Dismiss and give low ratings to unseen books, to the first chemistry book, and to a borrowed book."""
    law, chemistry, mathematics = catalogue.values()
    save_feedback(user, law[3], dismissed=True)
    save_feedback(user, law[4], rating=1, fit=1, novelty=5)
    save_feedback(user, mathematics[2], rating=2)
    save_feedback(user, chemistry[0], rating=1, rigour=1)
    save_feedback(user, chemistry[5], dismissed=True)


@pytest.mark.parametrize("scorer", Scorer.values)
def test_negative_feedback_changes_no_list_of_a_pair(build_draft, bob, catalogue, scorer):
    Feedback.objects.create(person=bob, resource=catalogue["chemistry"][5], on_file=True, imported=True)
    options = [{"strategy": strategy} for strategy in Strategy.values] + [{"topic": "law"}]
    expected = [build_draft(scorer=scorer, **option) for option in options]
    add_negative_feedback(bob, catalogue)
    assert [build_draft(scorer=scorer, **option) for option in options] == expected
    assert all(draft.entries for draft in expected)


@pytest.mark.parametrize(("profile_count", "is_unchanged"), [(3, True), (4, False)])
def test_negative_feedback_counts_from_four_profiles(
    group_client, build_draft, bob, catalogue, profile_count, is_unchanged
):
    Feedback.objects.create(person=bob, resource=catalogue["chemistry"][5], on_file=True, imported=True)
    for index in range(2, 5):
        group_client.add_member(make_user(f"member{index}"), catalogue["law"][:2] if index < profile_count else [])
    initial_draft = build_draft()
    add_negative_feedback(bob, catalogue)
    assert (build_draft() == initial_draft) == is_unchanged


def test_dismissal_changes_no_list_of_a_pair_before_training(build_draft, bob, catalogue, monkeypatch):
    RANKING_ARTIFACT.delete()
    for module in "ranking.model", "reading_lists.candidates":
        monkeypatch.setattr(f"recommender.{module}.FALLBACK_ITEM_COUNT", 12)
    expected = build_draft()
    save_feedback(bob, catalogue["law"][3], dismissed=True)
    assert build_draft() == expected


def test_low_rating_does_not_reach_a_pair_through_the_trained_predictor(build_draft, bob, catalogue, settings):
    settings.PREDICTOR, settings.NOISE = "knn-readers", "none"
    books = catalogue["law"] + catalogue["chemistry"]
    for index in range(4):
        user = make_user(f"reader{index}")
        Feedback.objects.bulk_create(
            Feedback(person=user, resource=book, rating=3 + (index + column) % 3) for column, book in enumerate(books)
        )
    rating_training.train_model()
    expected = build_draft(scorer=Scorer.RATINGS)
    save_feedback(bob, catalogue["law"][4], rating=1)
    rating_training.train_model()
    assert build_draft(scorer=Scorer.RATINGS) == expected


@pytest.mark.parametrize("strategy", [Strategy.AVERAGE, Strategy.PSEUDO_MEMBER])
def test_saved_book_takes_any_rank_in_a_narrow_list(build_draft, ada, bob, catalogue, settings, strategy):
    """The other member has no profile, so the order is that of the scores of `bob` alone: the worst case."""
    ada.feedback.all().delete()
    book, ranks = catalogue["chemistry"][0], []
    bob.feedback.exclude(resource=book).delete()
    for index in range(60):
        settings.SECRET_KEY = f"installation {index}"
        draft = build_draft(strategy=strategy)
        ranks.append([entry.resource_id for entry in draft.entries].index(book.pk))
    assert build_draft(strategy=strategy) == draft
    # Each third of the list expects 20 of the 60. A uniform rank gives fewer than 5 with a probability below 1e-5.
    assert np.histogram(ranks, bins=3, range=(0, len(draft.entries)))[0].min() >= 5


@pytest.mark.parametrize("is_own_work", [True, False])
def test_other_edition_takes_any_rank_in_a_narrow_list(build_draft, ada, bob, settings, is_own_work):
    Feedback.objects.all().delete()
    book = make_resource("Salvage law", {"law": 4}, authors="Lovelace, Ada")
    title = "Salvage law: a treatise" if is_own_work else book.title
    edition = make_resource(title, {"law": 4}, authors="Lovelace, Ada")
    training.train_model()
    if is_own_work:
        confirm_resources(bob, [book.pk])
    else:
        save_feedback(bob, book, saved=True)
    ranks = []
    for index in range(15):
        settings.SECRET_KEY = f"installation {index}"
        resource_ids = [entry.resource_id for entry in build_draft(strategy=Strategy.AVERAGE).entries]
        ranks.append(resource_ids.index(edition.pk if edition.pk in resource_ids else book.pk))
    assert max(ranks) > 3


@pytest.mark.parametrize("scorer", Scorer.values)
def test_save_outside_shared_interests_changes_no_list(group_client, build_draft, bob, catalogue, scorer):
    [interest] = list_interests(bob)
    group_client.send_request("post", f"groups/{group_client.group.pk}/join/", {"interests": [interest.pk]}, bob)
    expected = build_draft(scorer=scorer)
    save_feedback(bob, catalogue["mathematics"][0], saved=True)
    assert build_draft(scorer=scorer) == expected


def test_low_criteria_ratings_change_no_negotiation(build_draft, bob, catalogue):
    save_feedback(bob, catalogue["chemistry"][0], rating=5)
    expected = build_draft(strategy=Strategy.NEGOTIATED)
    save_feedback(bob, catalogue["chemistry"][0], **dict.fromkeys(CRITERIA[:2], 1))
    assert build_draft(strategy=Strategy.NEGOTIATED) == expected
