"""ASCII text skips regular expressions. A trailing no-break space forces them, and must change nothing."""

import random
from functools import partial

import pytest

from library.formats.cleaning import normalize_text, tokenize_words
from library.importing.similarity import tokenize_folded
from library.search.inverted.exact_keys import compute_text_keys
from library.search.inverted.words import list_index_words, split_groups


@pytest.mark.parametrize(
    "function",
    [
        normalize_text,
        tokenize_words,
        tokenize_folded,
        partial(compute_text_keys, "title"),
        list_index_words,
        split_groups,
    ],
)
def test_fast_path_equals_general_path(function):
    generator = random.Random(0)
    for _ in range(2000):
        text = "".join(generator.choices("aeesUZ19  ,.:;_'+#-\t", k=generator.randrange(8)))
        assert function(text) == function(text + "\xa0"), text
