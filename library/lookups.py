"""Custom ORM lookups."""

from collections.abc import Collection
from typing import Any

from django.db.models import F, Lookup

from jobs.prepared_queries import Parameter, adapt_value


class InArray(Lookup):
    """The filter `field_name__in=values` with a single parameter. The ORM is slow to prepare one for each value."""

    prepare_rhs = False

    def __init__(self, field_name: str, values: Collection[int] | Collection[str]) -> None:
        super().__init__(F(field_name), values if isinstance(values, Parameter) else list(values))

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        column, _parameters = self.process_lhs(compiler, connection)
        if connection.vendor == "sqlite":
            return f"{column} IN (SELECT value FROM json_each(%s))", (adapt_value(self.rhs),)
        # psycopg sends the narrowest integer type, and PostgreSQL hashes an array only if it has the column's type.
        cast = "::bigint[]" if self.lhs.output_field.cast_db_type(connection) == "bigint" else ""
        return f"{column} = ANY(%s{cast})", (adapt_value(self.rhs),)
