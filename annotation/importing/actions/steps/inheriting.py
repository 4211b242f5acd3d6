"""Reading a new version of a file as the one before it was read."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from annotation.common.files.headers import header_key
from annotation.corpus.formats.columns import field_choices, is_repeatable, matches
from annotation.corpus.formats.options import ImportOptions
from annotation.corpus.formats.records import Type
from annotation.questions.options import folded


def inherit(
    given: ImportOptions,
    before: Mapping[str, Any],
    types: Sequence[Type],
    header: Collection[str] | None = None,
) -> ImportOptions:
    """`before` is an `ImportOptions.mapping`. What no longer fits the project or header goes."""
    specs, fields = (
        {each.key: each.spec for each in types},
        field_choices(types, bool(given.machine)),
    )

    def is_met(pattern: str) -> bool:
        return header is None or any(matches(name, pattern) for name in header)

    said, met = set(map(header_key, given.columns)), set(map(header_key, header or ()))
    own_patterns = [each for some in given.annotator_columns.values() for each in some]
    columns = {
        name: field
        for name, field in before.get("columns", {}).items()
        if field in fields
        and (is_repeatable(field) or field not in given.columns.values())
        and header_key(name) not in said
        and (header is None or header_key(name) in met)
        and not any(matches(name, each) for each in own_patterns)
    }
    patterns = {
        key: kept
        for key, some in before.get("annotator_columns", {}).items()
        if key in specs and (kept := [it for it in some if is_met(it) and it not in own_patterns])
    }
    values = dict(given.values)
    for key in before.get("values", {}).keys() & specs.keys():
        own, known = given.values.get(key, {}), specs[key].values_by_name
        decided = set(map(folded, [*own, *given.add_options.get(key, ())]))
        if still := {
            cell: target
            for cell, target in before["values"][key].items()
            if folded(cell) not in decided and (not target or folded(target) in known)
        }:
            values[key] = still | own
    return replace(
        given,
        columns=columns | given.columns,
        annotator_columns=patterns | given.annotator_columns,
        values=values,
    )
