import random
from collections import Counter

import numpy as np
import pytest

from library.search.facet_index import FacetIndex
from library.search.facets import FACETS, Filters

VALUES = {"type": ["book", "thesis"], "discipline": ["history", "law", "physics"], "language": ["de", "en", "fr"]}


def generate_group(rng):
    disciplines = rng.sample(VALUES["discipline"], rng.randrange(3))
    return rng.choice(VALUES["type"]), " ".join(disciplines), rng.choice([*VALUES["language"], ""])


@pytest.mark.parametrize("seed", range(30))
def test_counts_equal_those_of_filtering_each_resource(seed):
    rng = random.Random(seed)
    groups = [generate_group(rng) for _ in range(seed)]
    group_counts = np.array([rng.randrange(4) for _ in groups], int)
    accepted = {name: rng.sample([*VALUES[name], "other"], 2) for name in rng.sample(FACETS, rng.randrange(4))}
    resources = [
        dict(zip(FACETS, map(str.split, groups[i]), strict=True)) for i in np.arange(seed).repeat(group_counts)
    ]

    def filter_resources(names):
        return [row for row in resources if all(set(row[name]) & set(accepted[name]) for name in names)]

    total, counts = FacetIndex(groups).count_resources(group_counts, Filters(accepted, None, None))

    assert total == len(filter_resources(accepted))
    for name in FACETS:
        expected = Counter(value for row in filter_resources(accepted.keys() - {name}) for value in row[name])
        assert counts[name] == sorted(expected.items(), key=lambda pair: (-pair[1], pair[0]))
