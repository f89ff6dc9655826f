"""Decodes bytes of unknown encoding."""

from memento_tui.errors import ToolFailure


def decode_text(data: bytes, name: str) -> str:
    from chardet import detect

    if not (encoding := detect(data, max_bytes=len(data) + 1, prefer_superset=True)["encoding"]):
        raise ToolFailure(f"{name} is neither text nor a format that can be read.")
    return data.decode(encoding, "replace")
