from typing import Any

from django import template
from django.forms import BoundField, model_to_dict

from recommender.forms.ratings import RatingForm, get_field_label
from recommender.models.feedback import CRITERIA, Feedback
from recommender.ratings.labels import RATING_LABELS

register = template.Library()


@register.simple_tag
def get_rating_choices() -> Any:
    return RATING_LABELS.items()


@register.filter(name="rating_label")
def get_rating_label(rating: int | None) -> Any:
    return RATING_LABELS.get(rating or 0, "")


@register.simple_tag
def get_criteria_fields(feedback: Feedback | None) -> list[BoundField]:
    return RatingForm(initial=model_to_dict(feedback, CRITERIA) if feedback else {}).criteria_fields


@register.filter(name="criteria_ratings")
def list_criteria_ratings(feedback: Feedback | None) -> list[tuple[Any, Any]]:
    """Return the label of each criterion that `feedback` rates, and the label of that rating."""
    ratings = ((name, getattr(feedback, name, None)) for name in CRITERIA)
    return [(get_field_label(name), RATING_LABELS[rating]) for name, rating in ratings if rating]
