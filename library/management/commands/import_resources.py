from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from jobs import commands
from library.file_imports import FileImportOptions, import_files
from library.importing.report import ImportReport

MAX_SOURCE_NAME_LENGTH = 100
MAX_PREFIX_LENGTH = 40


class Command(commands.Command):
    help = (
        "Imports records from MARC 21, MARCXML, RIS, PubMed, Web of Science, BibTeX, CSL-JSON, CSV, TSV or xlsx files."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        parser.add_argument("--dry-run", action="store_true", help="report what would happen, and change nothing")
        parser.add_argument("--prefix", help="put this before every key that the files give; a source remembers it")
        parser.add_argument("--source", metavar="NAME", help="the system that the files come from, such as koha")
        parser.add_argument(
            "--withdraw-missing",
            action="store_true",
            help="the files are a full dump: withdraw the source's records that they lack",
        )
        parser.add_argument("--force", action="store_true", help="withdraw even if the dump looks incomplete")

    def handle(self, *args: Any, files: list[Path], source: str | None, prefix: str | None, **options: Any) -> None:
        if source is not None and not 0 < len(source.strip()) <= MAX_SOURCE_NAME_LENGTH:
            raise CommandError(f"--source needs a name of 1 to {MAX_SOURCE_NAME_LENGTH} characters.")
        if len(prefix or "") > MAX_PREFIX_LENGTH:
            raise CommandError(f"--prefix is longer than the limit of {MAX_PREFIX_LENGTH} characters.")
        if options["withdraw_missing"] and not source:
            raise CommandError("--withdraw-missing needs --source NAME, to know whose records to withdraw.")
        if options["force"] and not options["withdraw_missing"]:
            raise CommandError("--force applies only to --withdraw-missing.")
        import_options = FileImportOptions(
            (source or "").strip(), prefix, options["withdraw_missing"], options["force"], options["dry_run"]
        )
        report = import_files(files, import_options, self.create_progress_reporter("Records"))
        self._write_remarks(report)
        if options["dry_run"]:
            self.write_message("This was a dry run. Nothing was changed.")
        self.stdout.write(report.format_summary())
        if report.failure:
            raise CommandError(report.failure)

    def _write_remarks(self, report: ImportReport) -> None:
        remarks_by_outcome = {
            "warning": report.list_warnings(),
            "rejected": [(rejection.location, rejection.cause) for rejection in report.rejections],
            "withdrawn": report.withdrawals,
            "restored": report.restorations,
        }
        for outcome, remarks in remarks_by_outcome.items():
            for location, cause in remarks:
                self.write_message(f"{location}: {outcome}: {cause}")
        if report.withdrawn or report.restored:
            self.write_message(f"{report.withdrawn} withdrawn, {report.restored} restored")
