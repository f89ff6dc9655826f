"""JSON, split into passage-sized values that are located by their JSON path."""

import json
from collections.abc import Iterator

from memento_tui.documents.document import PASSAGE_SIZE, Block, Document
from memento_tui.documents.readers import plain
from memento_tui.util.decoding import decode_text

_MAX_PATH_DEPTH = 8


def parse_document(data: bytes, name: str) -> Document:
    try:
        value = json.loads(decode_text(data, name))
    except (ValueError, RecursionError):  # Invalid JSON, such as JSONC, is indexed as text.
        return plain.parse_document(data, name)
    return Document(name, list(_split_value(value, "$", 0)))


def _split_value(value: object, path: str, depth: int) -> Iterator[Block]:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) <= PASSAGE_SIZE or depth == _MAX_PATH_DEPTH or not isinstance(value, dict | list):
        yield Block(f"{path}: {text}", location_suffix=f", at {path}")
    elif isinstance(value, dict):
        for key, child in value.items():
            yield from _split_value(child, f"{path}.{key}", depth + 1)
    else:
        for index, child in enumerate(value):
            yield from _split_value(child, f"{path}[{index}]", depth + 1)
