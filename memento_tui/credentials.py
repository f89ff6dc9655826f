"""API keys: read from the environment or the system keyring, and redacted from all output."""

import contextlib
import os
import re

from memento_tui.errors import SettingsError, describe_cause

_KEYRING_SERVICE = "memento"
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_MIN_SECRET_LENGTH = 8

_secrets: dict[str, str] = {}


def find_key(name: str) -> str:
    """Can block while the keyring is unlocked, so do not call this on the event loop."""
    if key := _secrets.get(name) or os.environ.get(name, "").strip():
        return key
    import keyring

    with contextlib.suppress(Exception):  # Unconfigured backends raise various exception types.
        if key := keyring.get_password(_KEYRING_SERVICE, name) or "":
            register_secret(name, key)
    return key


def store_key(name: str, key: str) -> None:
    import keyring

    try:
        keyring.set_password(_KEYRING_SERVICE, name, key)
    except Exception as error:
        cause = redact_secrets(describe_cause(error))
        raise SettingsError(
            f"The system keyring did not store the key ({cause}), so it "
            f"lasts only until you quit. Set {name} in your environment to keep it."
        ) from error


def register_secret(name: str, value: str) -> None:
    """Make `find_key` return `value` and `redact_secrets` hide it, in this process only."""
    _secrets[name] = value


def redact_secrets(text: str) -> str:
    environment_secrets = (
        (name, value) for name, value in os.environ.items() if _SECRET_NAME.search(name)
    )
    for name, value in (*environment_secrets, *_secrets.items()):
        if len(value) >= _MIN_SECRET_LENGTH:
            text = text.replace(value, f"<{name}>")
    return re.sub(r"(?<=://)[^/@\s]+@|(?<=key=)[^&\s]+", "", text)
