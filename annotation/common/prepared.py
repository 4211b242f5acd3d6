"""Queries whose SQL is built once, for those that every answer runs, and a few long ones.

Django takes far longer to turn a queryset into SQL than the database takes to run it.
"""

from collections.abc import Callable, Collection
from datetime import datetime
from enum import Enum
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import connection
from django.db.models import Expression, Field, QuerySet
from django.db.models.query import get_related_populators

from annotation.common.sql import fetch

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")


def prepared(build: Callable[Arguments, QuerySet[Any, Row]]) -> Callable[Arguments, list[Row]]:
    """Turn a function that makes a queryset, of objects or of tuples, into one that runs it.

    `build` is given a stand-in for each positional argument, which it may only use as a filter's
    value. What shapes the query, such as a limit, goes by keyword: each value gets its own SQL.
    """

    @lru_cache(maxsize=256)
    def statement(count: int, **shape: Any) -> _Statement:
        slots: Any = map(_Slot, range(count))
        return _Statement(build(*slots, **shape))

    @wraps(build)
    def run(*values: Any, **shape: Any) -> list[Row]:
        return statement(len(values), **shape).run(values)

    return run


class _Slot(Expression):
    def __init__(self, position: int) -> None:
        super().__init__(output_field=Field())
        self.position = position

    def as_sql(self, *_: Any, **__: Any) -> tuple[str, Any]:
        return "%s", [self]


class _Statement:
    def __init__(self, queryset: QuerySet[Any, Any]) -> None:
        compiler: Any = queryset.query.get_compiler(queryset.db)
        sql, self.parameters = compiler.as_sql()
        self.sql = sql.split("%s")
        self.compiler, self.model, self.database = compiler, queryset.model, queryset.db
        self.converters = compiler.get_converters([column for column, *_ in compiler.select])
        self.is_of_tuples = not queryset.query.default_cols
        if not self.is_of_tuples:
            self.own = compiler.klass_info["select_fields"]
            self.names = [compiler.select[each][0].target.attname for each in self.own]
            # The stubs are for a later Django, where this takes one more argument.
            self.related = get_related_populators(  # type: ignore[call-arg]
                compiler.klass_info, compiler.select, queryset.db
            )

    def run(self, values: tuple[Any, ...]) -> list[Any]:
        sql, parameters = self.sql[0], []
        for each, rest in zip(self.parameters, self.sql[1:], strict=True):
            given = _for_database(values[each.position]) if isinstance(each, _Slot) else [each]
            sql += ", ".join(["%s"] * len(given)) + rest
            parameters += given
        rows = self.compiler.apply_converters(fetch(sql, parameters), self.converters)
        return list(map(tuple if self.is_of_tuples else self._object, rows))

    def _object(self, row: list[Any]) -> Any:
        made = self.model.from_db(self.database, self.names, [row[each] for each in self.own])
        for related in self.related:
            related.populate(row, made)
        for name, column in self.compiler.annotation_col_map.items():
            setattr(made, name, row[column])
        return made


def _for_database(value: Any) -> list[Any]:
    if isinstance(value, datetime):
        return [connection.ops.adapt_datetimefield_value(value)]
    if isinstance(value, Enum):
        return [value.value]
    if isinstance(value, Collection) and not isinstance(value, str):
        return list(value) or [None]  # `IN (NULL)` finds nothing, and `IN ()` is an error
    return [value]
