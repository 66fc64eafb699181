"""Typed access to JSON that a user supplied. An absent field and null are both empty."""

from typing import Any

from ..errors import ConnormError
from .files import encodable


def text(record: dict[str, Any], field: str) -> str:
    return _as_text(record.get(field), field)


def texts(record: dict[str, Any], field: str) -> list[str]:
    return [_as_text(item, field) for item in _as_list(record.get(field))]


def objects(record: dict[str, Any], field: str) -> list[dict[str, Any]]:
    items = _as_list(record.get(field))
    if not all(isinstance(item, dict) for item in items):
        raise ConnormError(f"{field} must hold objects.")
    return items


def nested(record: dict[str, Any], field: str) -> dict[str, Any]:
    value = record.get(field) or {}
    if not isinstance(value, dict):
        raise ConnormError(f"{field} must be an object.")
    return value


def whole_number(record: dict[str, Any], field: str) -> int:
    value = text(record, field).strip().removesuffix(".0")
    if not value.isdecimal() or len(value) > 12:
        raise ConnormError(f"{field} must be a whole number.")
    return int(value)


def flag(record: dict[str, Any], field: str, default: bool = False) -> bool:
    value = record.get(field)
    spelled = str(default if value is None else value).lower()
    if spelled not in ("true", "false", "1", "0"):
        raise ConnormError(f"{field} must be true or false.")
    return spelled in ("true", "1")


def _as_text(value: Any, field: str) -> str:
    if isinstance(value, dict | list | bool):
        raise ConnormError(f"{field} must be text.")
    return "" if value is None else encodable(str(value))


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
