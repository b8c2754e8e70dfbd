import pytest

from library.lookups import InArray
from library.models.resources import Resource
from tests.helpers import make_resource

KEYS = ["007", "7", 'a,"b"', "{%s}", "NULL", "Ölçü\\"]


@pytest.mark.parametrize("keys", [[], *([key] for key in KEYS), [*KEYS[:3], "absent"]])
def test_in_array_matches_exactly_its_values(db, keys):
    ids_by_key = {key: make_resource(key=key).pk for key in KEYS}
    expected_ids = [ids_by_key[key] for key in keys if key in ids_by_key]
    for condition in (InArray("key", keys), InArray("pk", expected_ids)):
        assert sorted(Resource.objects.filter(condition).values_list("pk", flat=True)) == expected_ids
