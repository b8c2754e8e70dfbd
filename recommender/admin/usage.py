"""The Usage page."""

from django.contrib import admin
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from library.models.resources import Discipline
from recommender.admin.reports import ReportAdmin, create_csv_response
from recommender.models.usage import Metric, Surface, UsageTotal
from recommender.usage.charts import build_chart
from recommender.usage.report import ROUNDING_STEP, Figures, load_monthly_usage, write_usage_table

CHART_MONTH_COUNT = 24


@admin.register(UsageTotal)
class UsageAdmin(ReportAdmin):
    def show_report(self, request: HttpRequest) -> HttpResponse:
        months = load_monthly_usage()
        if "export" in request.GET:
            by_discipline = request.GET["export"] == "disciplines"
            response = create_csv_response("usage-by-discipline" if by_discipline else "usage")
            write_usage_table(response, months, by_discipline=by_discipline)
            return response
        if not any(figure for usage in months for figure in usage.totals.values()):
            return self.render_page(request, title=_("Usage"), rounding_step=ROUNDING_STEP)
        usage_by_month = {f"{usage.month:%Y-%m}": usage for usage in months}
        selected = usage_by_month.get(request.GET.get("month") or f"{months[-1].month:%Y-%m}")
        if selected is None:
            raise Http404
        names = Discipline.load_names() | {"": _("No discipline yet")}
        surface_rows = [(str(Surface(surface).label), figures) for surface, figures in selected.by_surface.items()]
        discipline_rows = sorted(
            ((names[slug], figures) for slug, figures in selected.by_discipline.items() if any(figures.values())),
            key=lambda row: (-row[1][Metric.SHOWN], row[0]),
        )
        return self.render_page(
            request,
            title=_("Usage"),
            metrics=list(Metric),
            months=months[::-1],
            selected=selected,
            charts=[build_chart(metric, months[-CHART_MONTH_COUNT:]) for metric in Metric],
            surface_rows=surface_rows,
            max_surface_shown=_get_max_shown(surface_rows),
            discipline_rows=discipline_rows,
            max_discipline_shown=_get_max_shown(discipline_rows),
            rounding_step=ROUNDING_STEP,
        )


def _get_max_shown(rows: list[tuple[str, Figures]]) -> int:
    return max((figures[Metric.SHOWN] for _label, figures in rows), default=0)
