"""The configured text model, `settings.TEXT_MODEL`: loaded once per process, with load errors recorded."""

import logging
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from django.conf import settings
from django.utils.translation import gettext as _

from library.arrays import Matrix
from library.embeddings.texts import MAX_CHARACTERS
from library.models.vectors import TextModel

if TYPE_CHECKING:
    from library.embeddings.encoder import TextEncoder


LOAD_RETRY_SECONDS = 60
MAX_ERROR_LENGTH = 500

logger = logging.getLogger(__name__)
_retry_times: dict[str, float] = {}
"""For each model that failed to load, the monotonic time before which `encode_texts` does not retry."""


def encode_texts(texts: Sequence[str], language: str = "") -> Matrix | None:
    """Return a unit row for each of the queries or topics `texts`, or a zero row for one that the model cannot read.

    An empty `language` is detected for each text.
    Return None if the model is disabled or cannot be loaded on this machine. This never downloads it.
    """
    model_name = settings.TEXT_MODEL
    if not model_name or time.monotonic() < _retry_times.get(model_name, 0):
        return None
    try:
        encoder = load_encoder(model_name)
    except Exception:  # onnxruntime and tokenizers have no narrower common class.
        _retry_times[model_name] = time.monotonic() + LOAD_RETRY_SECONDS
        return None
    valid_texts = [text[:MAX_CHARACTERS].encode(errors="ignore").decode() for text in texts]
    return encoder.encode(valid_texts, language=language, is_query=True)


def prepare_model() -> bool:
    """Download the model if necessary and load it. Return whether that succeeded, and store any error in TextModel."""
    if not (model_name := settings.TEXT_MODEL):
        return False
    try:
        from library.embeddings.download import download_model

        download_model(model_name)
        load_encoder(model_name)
        _retry_times.pop(model_name, None)
        error_message = ""
    except Exception as error:
        error_message = " ".join(f"{type(error).__name__}: {error}".split())[:MAX_ERROR_LENGTH]
        logger.warning("The text model %s cannot be loaded. %s", model_name, error_message)
    TextModel.objects.update_or_create(name=model_name, defaults={"problem": error_message})
    return not error_message


def get_model_error() -> str:
    """Return a message that says why texts cannot be encoded, or an empty string."""
    if not settings.TEXT_MODEL:
        return _("The text model is switched off, as BOOKWHEEL_TEXT_MODEL is empty.")
    model = TextModel.objects.filter(name=settings.TEXT_MODEL).exclude(problem="").first()
    return _("The text model %(name)s cannot be loaded. %(problem)s") % vars(model) if model else ""


@lru_cache(maxsize=1)
def load_encoder(model_name: str) -> TextEncoder:
    """Return the process-wide encoder for `model_name`, which must already be downloaded."""
    from library.embeddings.encoder import TextEncoder

    return TextEncoder(model_name)
