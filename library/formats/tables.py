"""Tables with a header row: CSV with any delimiter or encoding, TSV and xlsx."""

import csv
import re
import unicodedata
from collections.abc import Collection, Generator, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from jobs.translation import gettext as _
from library.formats import limits
from library.formats.errors import ParseError
from library.formats.grids import GridReader, RawRow, is_zip, open_grids
from library.formats.sniffing import reject_unsupported_binary

MAX_ROWS_ABOVE_HEADER = 50
MAX_COLUMN_NAME_LENGTH = 200
EXAMPLE_COLUMN_COUNT = 5
FORMULA_PREFIX = re.compile(r"'*\s*[=+\-@]")
TEXT_FORMULA = re.compile(r'="(.*)"', re.DOTALL)
MULTI_VALUE_SEPARATOR = "||"
"""Joins the values of columns that share a name. DSpace uses the same separator within one cell."""


class MissingHeaderError(ParseError):
    """No row contains any of the expected column names."""


@dataclass(slots=True)
class Row:
    location: str
    cells: dict[str, str]
    """The value of every header column, keyed by its normalized name."""
    error: str = ""
    """Why `cells` is unreliable, or an empty string for a well-formed row."""


class _Header(NamedTuple):
    match_count: int
    row_index: int
    names: list[str]


def normalize_column_name(text: str) -> str:
    """Convert `Publication Year` to `publication_year`, and `dc.title[en_US]` to `dc_title`."""
    text = re.sub(r"\[[\w*-]*\]\s*$", "", unicodedata.normalize("NFKC", text))
    return "_".join(re.findall(r"[^\W_]+", text.casefold()))


def read_table(path: Path, columns: Collection[str]) -> Generator[Row]:
    """Yield the non-empty rows below the header, which is the leading row that matches the most of `columns`."""
    limits.check_file(path)
    reject_unsupported_binary(path)
    with open_grids(path) as grid_readers:
        candidates = [(_find_header(read_grid, columns), read_grid) for read_grid in grid_readers]
        max_match_count = max((header.match_count for header, _read_grid in candidates), default=0)
        if not max_match_count:
            examples = ", ".join(islice(columns, EXAMPLE_COLUMN_COUNT))
            raise MissingHeaderError(_("No header row was found. It should name columns such as %s.") % examples)
        selected = [(header, read_grid) for header, read_grid in candidates if header.match_count == max_match_count]
        if not is_zip(path):
            selected = [max(selected, key=lambda candidate: len(candidate[0].names))]
        for header, read_grid in selected:
            yield from _parse_rows(islice(read_grid(), header.row_index + 1, None), _limit_columns(header.names))


def write_table(file: Any, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Write CSV to `file`. Text that a spreadsheet would evaluate gets an apostrophe, which `read_table` removes."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([_escape_formula(value) for value in row] for row in rows)


def _escape_formula(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = value.replace("\r\n", "\n").replace("\r", "\n")
    return "'" + text if FORMULA_PREFIX.match(text) else text


def _find_header(read_grid: GridReader, columns: Collection[str]) -> _Header:
    header = _Header(0, 0, [])
    for row_index, raw_row in enumerate(islice(read_grid(), MAX_ROWS_ABOVE_HEADER + 1)):
        names = [normalize_column_name(value[:MAX_COLUMN_NAME_LENGTH]) for value in raw_row.values]
        match_count = len({name for name in names if name in columns})
        if match_count > header.match_count:
            header = _Header(match_count, row_index, names)
    return header


def _limit_columns(names: list[str]) -> list[str]:
    """Return the first `MAX_COLUMN_COUNT` of `names`. Raise `ParseError` if any later column has a name."""
    if any(names[limits.MAX_COLUMN_COUNT :]):
        message = _("The table has %(count)d columns, more than the limit of %(limit)d. Delete the unused columns.")
        raise ParseError(message % {"count": len(names), "limit": limits.MAX_COLUMN_COUNT})
    return names[: limits.MAX_COLUMN_COUNT]


def _parse_rows(raw_rows: Iterable[RawRow], names: list[str]) -> Iterator[Row]:
    """Yield a `Row` for each of `raw_rows`, skipping empty rows and repetitions of the header `names`."""
    first_index = next(index for index, name in enumerate(names) if name)
    for raw_row in raw_rows:
        values = [_clean_cell(value) for value in raw_row.values]
        if not any(values) and not raw_row.error:
            continue
        values += [""] * (len(names) - len(values))
        if (
            _has_column_name(values[first_index], names[first_index])
            and list(map(normalize_column_name, values[: len(names)])) == names
        ):
            continue
        yield Row(raw_row.location, _map_cells(names, values), raw_row.error or _get_overflow_error(names, values))


def _has_column_name(value: str, name: str) -> bool:
    if value.isascii() and name[0] not in value.lower():  # Excludes most cells faster than their normalization.
        return False
    return normalize_column_name(value[:MAX_COLUMN_NAME_LENGTH]) == name


def _clean_cell(value: str) -> str:
    value = value.replace("\0", "").strip()
    first_character = value[:1]
    if first_character == "'" and FORMULA_PREFIX.match(value):
        value = value[1:]
    elif first_character == "=" and (formula := TEXT_FORMULA.fullmatch(value)):
        value = formula[1].replace('""', '"')
    return unicodedata.normalize("NFC", value)


def _map_cells(names: list[str], values: list[str]) -> dict[str, str]:
    """Return `values` keyed by `names`, joining the values of repeated names and dropping unnamed columns."""
    cells = dict(zip(names, values, strict=False))
    if len(cells) < len(names):
        cells = dict.fromkeys(names, "")
        for name, value in zip(names, values, strict=False):
            cells[name] += MULTI_VALUE_SEPARATOR + value if cells[name] and value else value
    cells.pop("", None)
    return cells


def _get_overflow_error(names: list[str], values: list[str]) -> str:
    if any(values[len(names) :]):
        return _("The row has more cells than the header. A value that holds the separator needs quotation marks.")
    return ""
