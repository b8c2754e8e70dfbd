from typing import Any

from django.core.management.base import CommandParser

from jobs import commands
from recommender.usage.report import ROUNDING_STEP, load_monthly_usage, write_usage_table


class Command(commands.Command):
    help = (
        f"Prints monthly usage totals, rounded down to multiples of {ROUNDING_STEP}. An empty cell is too few to show."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--by-discipline", action="store_true", help="print a row for each month and discipline")

    def handle(self, *, by_discipline: bool, **options: Any) -> None:
        write_usage_table(self.output_stream, load_monthly_usage(include_current=True), by_discipline=by_discipline)
