"""The origins that may show the related-works widget, and the rate limit of its endpoints."""

from .environment import DEMO, read_origins, read_rate
from .services import SITE_URL

WIDGET_ORIGINS = read_origins("BOOKWHEEL_WIDGET_ORIGINS")
if DEMO:
    WIDGET_ORIGINS.append(SITE_URL)  # The origin of the sample catalogue page.

WIDGET_RATE = read_rate("BOOKWHEEL_WIDGET_RATE", "600/minute")
