"""Reading a column of ids as one value, which is several times faster than reading a row for each."""

from typing import Any

import numpy as np
from django.db import connection
from django.db.models import F, QuerySet

from jobs.prepared_queries import inline_booleans
from recommender.engine.scoring import Array

AGGREGATE_SQL = {
    "sqlite": "SELECT group_concat(listed_id) FROM ({})",
    "postgresql": "SELECT array_to_string(ARRAY({}), ',')",
}
"""Both keep the order of the subquery."""


def fetch_id_array(queryset: QuerySet[Any], field_name: str = "pk") -> Array:
    """Return the non-null integer `field_name` of each row of `queryset`, in its order."""
    sql, parameters = inline_booleans(*queryset.values(listed_id=F(field_name)).query.sql_with_params())
    with connection.cursor() as cursor:
        cursor.execute(AGGREGATE_SQL[connection.vendor].format(sql), parameters)
        return np.fromstring(cursor.fetchone()[0] or "", np.int64, sep=",")
