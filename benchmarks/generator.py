"""A synthetic library with realistic skew: a few words, resources and users account for most occurrences."""

import random
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from library.disciplines import SLUGS

TOPIC_COUNT = 8 * len(SLUGS)
COMMON_WORD_COUNT, WORDS_PER_TOPIC, JOURNALS_PER_TOPIC = 20_000, 500, 10
DUPLICATE_INTERVAL = 200
HEAVY_USERNAME, MAX_HEAVY_LOAN_COUNT = "heavy", 30_000
LAST_LOAN_DATE, LOAN_PERIOD_DAYS = np.datetime64("2026-12-01"), 3000
SYLLABLES = ["".join(pair) for pair in product("bdfghklmnprstvz", "aeiou")]
TYPE_PROBABILITIES = {"article": 0.45, "book": 0.3, "chapter": 0.1, "paper": 0.08, "thesis": 0.05, "report": 0.02}
type Record = dict[str, object]


@dataclass
class LibraryGenerator:
    """The record with index i has the key `ri` and depends only on i, so no catalogue is kept in memory."""

    resource_count: int
    user_count: int
    feedback_count: int
    abstract_fraction: float
    rating_fraction: float
    has_loans: bool
    """Whether the feedback that is not a rating is a dated loan, rather than a save."""

    def __post_init__(self) -> None:
        self.rng = np.random.default_rng(0)
        self.resource_topics = self._sample_zipf(TOPIC_COUNT, self.resource_count, offset=40)

    @cached_property
    def vocabulary(self) -> list[str]:
        rng, word_count = random.Random(0), COMMON_WORD_COUNT + TOPIC_COUNT * WORDS_PER_TOPIC
        return ["".join(rng.choices(SYLLABLES, k=rng.randint(2, 4))) for _ in range(word_count)]

    def generate_record(self, index: int) -> Record:
        """One record in `DUPLICATE_INTERVAL` repeats the previous one. `index` may exceed `resource_count`."""
        seed = index - (index % DUPLICATE_INTERVAL == 1)
        rng, topic = random.Random(seed), int(self.resource_topics[seed % self.resource_count])
        [type_name] = rng.choices(list(TYPE_PROBABILITIES), list(TYPE_PROBABILITIES.values()))
        first_word, number = WORDS_PER_TOPIC * topic, zlib.crc32(str(seed).encode())
        author_ids = [first_word + _sample_rank(rng, WORDS_PER_TOPIC, offset=50) for _ in range(rng.randint(1, 4))]
        journal_name = f"Journal of {self.vocabulary[first_word + rng.randrange(JOURNALS_PER_TOPIC)].title()}"
        title = f"{'the ' if rng.random() < 0.4 else ''}{self._generate_text(rng, topic, rng.randint(4, 12))}"
        has_abstract = rng.random() < self.abstract_fraction
        return {
            "id": f"r{index}",
            "title": title.capitalize(),
            "authors": "; ".join(map(self._format_author, author_ids)),
            "year": 2026 - int(rng.expovariate(1 / 12)),
            "type": type_name,
            "container": journal_name if type_name == "article" else "",
            "language": "en" if rng.random() < 0.85 else "de",
            "doi": f"10.5555/r{seed}" if rng.random() < 0.5 else "",
            "isbn": _format_isbn(number) if type_name == "book" else "",
            "url": f"https://hdl.handle.net/123456789/{number}" if type_name == "thesis" else "",
            "subjects": "; ".join(self._generate_text(rng, topic, 2) for _ in range(rng.randrange(4))),
            "abstract": self._generate_text(rng, topic, rng.randint(60, 200)) if has_abstract else "",
            "disciplines": f"{SLUGS[topic % len(SLUGS)]}=total" if rng.random() < 0.7 else "",
        }

    def generate_catalogue(self) -> Iterator[Record]:
        return map(self.generate_record, range(self.resource_count))

    def generate_new_records(self, count: int) -> list[Record]:
        """Return `count` records that are not in the catalogue."""
        return [self.generate_record(self.resource_count + index) for index in range(count)]

    def generate_heavy_loans(self) -> Iterator[Record]:
        """Yield the dated loans of one user with a very long history, such as an interlibrary loan desk."""
        loan_count = min(MAX_HEAVY_LOAN_COUNT, self.resource_count * 3 // 10)
        for index in self.rng.choice(self.resource_count, loan_count, replace=False):
            yield {"user": HEAVY_USERNAME, "resource": f"r{index}", "date": self._sample_date()}

    def generate_feedback(self) -> Iterator[Record]:
        """Yield every user's feedback. Each has one to four topics and a log-normal number of interactions."""
        rng = self.rng
        activity = rng.lognormal(0, 1, self.user_count)
        expected_counts = np.rint(activity / activity.sum() * self.feedback_count)
        interaction_counts = np.clip(expected_counts, 1, self.resource_count // 2).astype(int)
        resources_by_topic = [np.flatnonzero(self.resource_topics == topic) for topic in range(TOPIC_COUNT)]
        resource_means = rng.normal(3.6, 0.6, self.resource_count)
        for user_index, count in enumerate(interaction_counts):
            pools = [resources_by_topic[topic] for topic in rng.choice(self.resource_topics, rng.integers(1, 5))]
            topic_samples = [pool[self._sample_zipf(len(pool), count // len(pools), offset=10)] for pool in pools]
            popular_sample = self._sample_zipf(self.resource_count, 4 * count, offset=200)
            resource_indices = dict.fromkeys(np.concatenate([*topic_samples, popular_sample]).tolist())
            user_bias = rng.normal(0, 0.4)
            for resource_index in list(resource_indices)[:count]:
                values = self._sample_feedback_values(resource_means[resource_index] + user_bias)
                yield {"user": f"u{user_index}", "resource": f"r{resource_index}", **values}

    def _sample_feedback_values(self, mean_rating: float) -> Record:
        values: Record = {"rating": "", "saved": "", "date": ""}
        if self.rng.random() < self.rating_fraction:
            return values | {"rating": min(5, max(1, round(self.rng.normal(mean_rating, 0.7))))}
        return values | ({"date": self._sample_date()} if self.has_loans else {"saved": "true"})

    def _sample_date(self) -> str:
        return str(LAST_LOAN_DATE - self.rng.integers(LOAN_PERIOD_DAYS))

    def _sample_zipf(self, upper_bound: int, count: int, offset: float) -> np.ndarray:
        """Return `count` samples of the distribution of `_sample_rank`."""
        return (offset * (1 + upper_bound / offset) ** self.rng.random(count) - offset).astype(int)

    def _generate_text(self, rng: random.Random, topic: int, word_count: int) -> str:
        """Return text in which half the words are specific to `topic` and half are common to all topics."""
        first_word = COMMON_WORD_COUNT + WORDS_PER_TOPIC * topic
        word_indices = (
            first_word + _sample_rank(rng, WORDS_PER_TOPIC)
            if rng.random() < 0.5
            else _sample_rank(rng, COMMON_WORD_COUNT)
            for _ in range(word_count)
        )
        return " ".join(self.vocabulary[index] for index in word_indices)

    def _format_author(self, author_id: int) -> str:
        return f"{self.vocabulary[author_id].title()}, {self.vocabulary[author_id % 900].title()}"


def _sample_rank(rng: random.Random, upper_bound: int, offset: float = 2) -> int:
    """Return an integer k below `upper_bound`, with probability proportional to 1 / (k + `offset`)."""
    return int(offset * (1 + upper_bound / offset) ** rng.random() - offset)


def _format_isbn(number: int) -> str:
    payload = f"978{number % 10**9:09d}"
    return f"{payload}{-sum(map(int, payload + 2 * payload[1::2])) % 10}"
