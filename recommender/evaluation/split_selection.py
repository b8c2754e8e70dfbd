"""The choice between a chronological and a random split, and its description for the report."""

from dataclasses import dataclass
from typing import Self

from django.utils.formats import date_format
from django.utils.translation import gettext as _

from recommender.evaluation.cutoff import Cutoff
from recommender.evaluation.measurement import MIN_USERS, count_test_raters
from recommender.evaluation.split import HoldoutSplit, create_chronological_split, create_random_split
from recommender.evaluation.tables import ResultTable
from recommender.ratings.dataset import RatingDataset


@dataclass(frozen=True)
class SplitSelection:
    save_split: HoldoutSplit
    """For the studies of lists. It is chronological if that leaves `MIN_USERS` test users."""
    rating_split: HoldoutSplit
    """For the studies of ratings. It is `save_split`, unless only a random split has `MIN_USERS` test raters."""

    @classmethod
    def from_dataset(cls, dataset: RatingDataset, cutoff: Cutoff | None, seed: int) -> Self:
        random_split = create_random_split(dataset, seed)
        split = create_chronological_split(dataset, cutoff, seed) if cutoff else random_split
        if len(split.test_users) < MIN_USERS:
            return cls(random_split, random_split)
        lacks_raters = count_test_raters(split) < MIN_USERS <= count_test_raters(random_split)
        return cls(split, random_split if lacks_raters else split)

    def build_description(self) -> ResultTable:
        """Return a table with no rows whose note says which feedback is held out."""
        title = _("What is held out")
        if not (cutoff := self.save_split.cutoff):
            note = _(
                "A random fifth of each reader's resources. The feedback has too few dates, or too few readers who "
                "came back on a later day, to hold out the latest."
            )
            return ResultTable(title, note)
        note = _(
            "The latest feedback: the methods learn from everything up to %(date)s, and are tested on what came later."
        )
        sentences = [note % {"date": date_format(cutoff.last_training_date)}]
        if cutoff.undated_count:
            note = _("Feedback that was imported later without a date is left out (%(count)s in all).")
            sentences.append(note % {"count": f"{cutoff.undated_count:,}"})
        if self.rating_split is not self.save_split:
            note = _(
                "Too few readers have ratings on both sides of that day, so predictors and noise correction are "
                "compared on a random fifth of each reader's resources instead, dated or not."
            )
            sentences.append(note)
        return ResultTable(title, " ".join(sentences))
