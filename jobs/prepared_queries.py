"""Queries whose SQL is compiled once per process. The ORM takes several times longer to compile one than to run it."""

import json
import re
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import Expression, Field, QuerySet


class Parameter(Expression):
    """A placeholder for the argument at `index` in a call of a `PreparedQuery`."""

    def __init__(self, index: int) -> None:
        super().__init__(output_field=Field())
        self.index = index

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


class _Statement(NamedTuple):
    compiler: Any
    sql: str
    parameters: Sequence[Any]
    converters: dict[int, Any]
    field_names: list[str]
    """The attributes that the columns set on a model instance. Empty if the rows are tuples."""


class PreparedQuery[*Arguments, Row]:
    """Decorates a function that returns a queryset of instances or of tuples. A call returns the rows as a list.

    The function runs once, with a `Parameter` for each argument, so it may only use those as values in filters.
    An argument is an int, a str or, in an `InArray` lookup, a collection of either.
    """

    def __init__(self, build_queryset: Callable[[*Arguments], QuerySet[Any, Row]]) -> None:
        self._build_queryset: Callable[..., QuerySet[Any, Row]] = build_queryset

    def __call__(self, *arguments: *Arguments) -> list[Row]:
        compiler, sql, parameters, converters, field_names = self._statement
        values = [adapt_value(arguments[item.index]) if isinstance(item, Parameter) else item for item in parameters]
        with connection.cursor() as cursor:
            cursor.execute(sql, values)
            rows = cursor.fetchall()
        if converters:
            rows = list(map(tuple, compiler.apply_converters(rows, converters)))
        return [compiler.query.model.from_db(compiler.using, field_names, row) for row in rows] if field_names else rows

    @cached_property
    def _statement(self) -> _Statement:
        queryset = self._build_queryset(*map(Parameter, range(self._build_queryset.__code__.co_argcount)))
        compiler = queryset.query.get_compiler(queryset.db)
        sql, parameters = inline_booleans(*compiler.as_sql())
        columns = [column for column, _sql, _alias in compiler.select]
        field_names = [column.target.attname for column in columns] if queryset.query.default_cols else []
        return _Statement(compiler, sql, parameters, compiler.get_converters(columns), field_names)


def adapt_value(value: Any) -> Any:
    """Return `value` as one SQL parameter. A collection becomes an array, which SQLite takes as JSON."""
    if isinstance(value, str) or not isinstance(value, Collection):
        return value
    return json.dumps(list(value)) if connection.vendor == "sqlite" else list(value)


def inline_booleans(sql: str, parameters: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """On SQLite, replace the boolean `parameters` by literals in `sql`.

    Only with literals does SQLite reuse a plan that has a partial index, and skip the conditions of that index.
    """
    if connection.vendor != "sqlite":
        return sql, parameters
    placeholders = (str(int(value)) if isinstance(value, bool) else "%s" for value in parameters)
    sql = re.sub("%[s%]", lambda match: next(placeholders) if match[0] == "%s" else match[0], sql)
    return sql, [value for value in parameters if not isinstance(value, bool)]
