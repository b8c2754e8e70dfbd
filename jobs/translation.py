"""Translatable text that is stored as a message id and parameters, and rendered in the language of whoever reads it.

`gettext`, `gettext_lazy` and `ngettext` replace Django's in code whose text is stored, so `makemessages` finds it.
"""

import json
from collections.abc import Callable, Mapping
from datetime import date
from numbers import Integral, Real
from typing import Any, Self

from django.db import models
from django.utils import translation
from django.utils.formats import date_format
from django.utils.functional import lazy

ENCODED_PREFIX = "\x1e"
"""Precedes a message's JSON, as in RFC 7464. Stored text without it is literal."""


class Message(str):
    """Text in the active language that retains its `key` and the operand of `%`. Other operations return a `str`."""

    __slots__ = ("key", "parameters")
    key: tuple[str] | tuple[str, str, int]
    """The arguments of `gettext` or `ngettext`."""
    parameters: Any

    @classmethod
    def translate_key(cls, key: Any) -> Self:
        message = cls(translation.gettext(*key) if len(key) == 1 else translation.ngettext(*key))
        message.key, message.parameters = key, None
        return message

    def __mod__(self, operand: Any) -> Self:
        if type(operand) is int:  # An import formats a line number for every record.
            parameters = formatted_values = (operand,)
        else:
            parameters = _map_parameters(_to_scalar, operand)
            formatted_values = _map_parameters(_format_value, parameters)
        message = type(self)(super().__mod__(formatted_values))
        message.key, message.parameters = self.key, parameters
        return message

    def __str__(self) -> Self:
        """Return `self`, so that `str(error)` is still a Message."""
        return self


def gettext(message_id: str) -> Message:
    return Message.translate_key((message_id,))


def ngettext(singular: str, plural: str, count: int) -> Message:
    return Message.translate_key((singular, plural, count))


gettext_lazy = lazy(gettext, str)


def encode_message(text: str) -> str:
    """Return the stored form of `text`. A `str` that is not a Message is stored literally."""
    if isinstance(text, Message) or text.startswith(ENCODED_PREFIX):
        return ENCODED_PREFIX + json.dumps(_to_json(text))
    return text


def decode_message(stored_text: str) -> str:
    """Return the result of `encode_message`, or literal text, in the active language."""
    return _from_json(json.loads(stored_text[1:])) if stored_text.startswith(ENCODED_PREFIX) else stored_text


class MessageFieldMixin:
    """Stores a Message untranslated, and renders it in the active language when the row is read."""

    def get_prep_value(self, value: Any) -> Any:
        return None if value is None else encode_message(str(value))

    def from_db_value(self, value: str | None, *_arguments: Any) -> str | None:
        return None if value is None else decode_message(value)


class MessageField(MessageFieldMixin, models.TextField):
    pass


class MessageCharField(MessageFieldMixin, models.CharField):
    """`max_length` applies to the encoded Message, which is about 40 characters longer than its id."""


class MessageJSONField(models.JSONField):
    """JSON in which any string value may be a Message."""

    def get_prep_value(self, value: Any) -> Any:
        return super().get_prep_value(_map_strings(encode_message, value))

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        return _map_strings(decode_message, super().from_db_value(value, expression, connection))


def _map_strings(convert: Callable[[str], str], value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _map_strings(convert, item) for name, item in value.items()}
    if isinstance(value, list):
        return [_map_strings(convert, item) for item in value]
    return convert(value) if isinstance(value, str) else value


def _map_parameters(convert: Callable[[Any], Any], parameters: Any) -> Any:
    """Apply `convert` to each value of `parameters`, which is any right operand of `%`."""
    if isinstance(parameters, Mapping):
        return {name: convert(value) for name, value in parameters.items()}
    return tuple(map(convert, parameters if isinstance(parameters, tuple) else [parameters]))


def _to_scalar(value: Any) -> Any:
    """Return a date or a number as a built-in value, and anything else as text."""
    if isinstance(value, int | float):
        return value
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    return value if type(value) is date else str(value)


def _format_value(value: Any) -> Any:
    return date_format(value) if type(value) is date else value


def _to_json(value: Any) -> Any:
    if type(value) is date:
        return {"date": value.isoformat()}
    if not isinstance(value, Message):
        return value
    parameters = None if value.parameters is None else _map_parameters(_to_json, value.parameters)
    return {"key": value.key, "parameters": parameters}


def _from_json(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if "date" in value:
        return date.fromisoformat(value["date"])
    message = Message.translate_key(tuple(value["key"]))
    operand = tuple(value["parameters"]) if isinstance(value["parameters"], list) else value["parameters"]
    return message if operand is None else message % _map_parameters(_from_json, operand)
