from typing import Any

from django.core.management.base import CommandError, CommandParser

from jobs import commands
from library.formats.tables import write_table
from library.harvesting.harvester import HarvestError, reset_source, run_harvest
from library.harvesting.status import find_discrepancies
from library.models.imports import COUNT_FIELDS, Source


class Command(commands.Command):
    help = "Harvests OAI-PMH sources now: those named, or all that librarians have added in the admin."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("names", nargs="*", metavar="SOURCE")
        parser.add_argument("--everything", action="store_true", help="ask for all records, changed or not")

    def handle(self, *, names: list[str], everything: bool, **options: Any) -> None:
        rows, errors = [], []
        for source in _select_sources(names):
            if everything:
                reset_source(source)
            try:
                if run := run_harvest(source, self.create_progress_reporter(source.name)):
                    rows.append([source.name, run.record_count, *(getattr(run, name) for name in COUNT_FIELDS)])
            except HarvestError as error:
                errors.append(str(error))
            for warning in find_discrepancies(source).warnings:
                self.write_message(f"{source}: {warning}")
            if source.paused_until:
                self.write_message(f"{source} asks us to wait until {source.paused_until:%Y-%m-%d %H:%M %Z}.")
        write_table(self.output_stream, ["source", "found", *COUNT_FIELDS], rows)
        if errors:
            raise CommandError("\n".join(errors))


def _select_sources(names: list[str]) -> list[Source]:
    """Return the sources called `names`, or every source if `names` is empty."""
    sources = {source.name: source for source in Source.objects.all()}
    if not sources:
        raise CommandError("There is no source yet. A librarian adds one in the admin, under OAI-PMH sources.")
    if unknown_names := [name for name in names if name not in sources]:
        raise CommandError(f"No source is called “{unknown_names[0]}”. The sources are: {', '.join(sources)}.")
    return [sources[name] for name in names or sources]
