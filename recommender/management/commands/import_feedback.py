from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from jobs import commands
from library.formats.errors import ParseError


class Command(commands.Command):
    help = "Imports a table with the columns user and resource, and optionally rating, count and date."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--dates", choices=["day-first", "month-first"], help="how to read 01/02/2024, if the file does not show it"
        )
        parser.add_argument("--prefix", default="", help="the key prefix with which the catalogue was imported")
        parser.add_argument(
            "--anonymous-user",
            action="append",
            default=[],
            metavar="USER",
            help="an account that collects anonymised loans, such as Koha's AnonymousPatron; may be repeated",
        )

    def handle(self, *, file: Path, dates: str | None, prefix: str, anonymous_user: list[str], **options: Any) -> None:
        from recommender.history.importing import import_feedback

        try:
            report = import_feedback(
                file,
                lambda location, cause: self.write_message(f"{file.name}, {location}: {cause}"),
                day_first=dates == "day-first" if dates else None,
                prefix=prefix,
                anonymous_users=anonymous_user,
                progress=self.create_progress_reporter("Rows"),
            )
        except ParseError as error:
            raise CommandError(f"{file}: {error}") from None
        if report.used_aliases:
            aliases = ", ".join(f"{alias} as {column}" for column, alias in report.used_aliases.items())
            self.write_message(f"Columns that were read: {aliases}.")
        if report.ignored_columns:
            self.write_message(f"Columns that were not read: {', '.join(report.ignored_columns)[:200]}.")
        if report.created_account_count:
            self.write_message(f"Accounts created for unknown users: {report.created_account_count}.")
        self.stdout.write(str(report))
