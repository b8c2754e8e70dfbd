"""Import and export of `tib`'s 10,000 records with abstracts, in each format.

Times are of whole commands, and include the full-text index but not the text embeddings.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pymarc

from benchmarks.common import (
    DURATION_HEADER,
    CsvRow,
    Options,
    ProcessResult,
    format_number,
    print_table,
    read_csv,
    write_csv,
)
from benchmarks.installation import Installation

REQUIRED_DATASETS = ("tib",)
EXPORT_FORMATS = {"RIS": "ris", "BibTeX": "bibtex", "CSL-JSON": "csl-json"}
MARC_WRITERS: dict[str, Callable[..., pymarc.Writer]] = {"MARC 21": pymarc.MARCWriter, "MARCXML": pymarc.XMLWriter}
MARC_TAGS = {"isbn": "020", "lcc": "050", "ddc": "082", "authors": "700"}


def run_benchmark(options: Options) -> None:
    records = read_csv(options.data_directory / "tib" / "catalogue.csv")
    records = records[: options.scale_count(len(records))]
    rows = (
        [label, *result.duration.format_cells(), format_number(result.peak_megabytes)]
        for label, result in sorted(_measure_commands(records).items())
    )
    print_table(f"Importing and exporting {len(records):,} records", ["Command", *DURATION_HEADER, "Memory, MB"], rows)


def _measure_commands(records: list[CsvRow]) -> dict[str, ProcessResult]:
    with Installation() as installation:
        installation.save_snapshot(snapshot_path := installation.directory / "empty")
        path, added_summary = write_csv(installation.directory / "records", records), f"{len(records)} added"
        results = {
            "Import CSV": _run_import(installation, path, added_summary),
            "Import CSV again": _run_import(installation, path, f"{len(records)} unchanged"),
        }
        for label, format_name in EXPORT_FORMATS.items():
            export_result = installation.run_command("export_resources", "--format", format_name)
            path.write_text(export_result.stdout, encoding="utf-8")
            results[f"Export {label}"] = replace(export_result, stdout="")
            results[f"Import {label}"] = _import_into_copy(snapshot_path, path, added_summary)
        for label, writer_class in MARC_WRITERS.items():
            _write_marc(writer_class(path.open("wb")), records)
            results[f"Import {label}"] = _import_into_copy(snapshot_path, path, added_summary)
        return results


def _import_into_copy(snapshot_path: Path, path: Path, expected_summary: str) -> ProcessResult:
    with Installation(snapshot_path) as installation:
        return _run_import(installation, path, expected_summary)


def _run_import(installation: Installation, path: Path, expected_summary: str) -> ProcessResult:
    result = installation.run_command("import_resources", path)
    if f", {expected_summary}," not in result.stdout:
        raise RuntimeError(f"Expected {expected_summary!r} in the output of import_resources, got {result.stdout!r}.")
    return result


def _write_marc(writer: pymarc.Writer, records: list[CsvRow]) -> None:
    for record in records:
        writer.write(_to_marc_record(record))
    writer.close()


def _to_marc_record(record: CsvRow) -> pymarc.Record:
    marc_record = pymarc.Record(leader="00000nam a2200000 a 4500", force_utf8=True)
    marc_record.add_field(pymarc.Field("001", data=record["id"]))
    fields = [(tag, {"a": value}) for name, tag in MARC_TAGS.items() for value in record[name].split("; ") if value]
    fields += [("245", {"a": record["title"]}), ("260", {"b": record["publisher"], "c": record["year"]})]
    for tag, subfields in [*fields, ("520", {"a": record["abstract"][:4000]})]:
        marc_record.add_field(pymarc.Field(tag, subfields=[pymarc.Subfield(*pair) for pair in subfields.items()]))
    return marc_record
