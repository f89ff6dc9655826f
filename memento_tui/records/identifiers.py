"""Ids, timestamps and model names as records store them."""

import os
from datetime import UTC, datetime


def generate_id() -> str:
    return os.urandom(6).hex()


def get_timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def is_builtin(model_name: str) -> bool:
    return model_name.startswith("builtin/")
