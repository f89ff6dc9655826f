"""Converts records to and from JSON values."""

from typing import Any, TypeVar

Record = TypeVar("Record")


def serialize_record(value: Any) -> Any:
    """Convert a record, or a sequence of records, to dicts with the keys in its `JSON_KEYS`."""
    if isinstance(value, list | tuple):
        return [serialize_record(item) for item in value]
    if keys := getattr(value, "JSON_KEYS", ""):
        return {key: serialize_record(getattr(value, key)) for key in keys.split()}
    return value


def deserialize_record(record_type: type[Record], value: Any) -> Record:
    """Missing keys take their defaults, and unknown keys are ignored. Raises ValueError."""
    import msgspec

    return msgspec.convert(value, record_type, strict=False)
