"""Parses bytes into a Document.

To add a format, write a module that defines `parse_document(data, name)`, and list its extensions
in `_EXTENSIONS`.
"""

from importlib import import_module
from pathlib import PurePath

from memento_tui.documents.document import Document
from memento_tui.errors import ToolFailure, wrap_parser_errors

MAX_BYTES = 200 * 2**20

_EXTENSIONS = {
    "archive": "zip",
    "captions": "srt vtt",
    "html": "htm html xhtml",
    "json_data": "json",
    "markdown": "md markdown",
    "pdf": "pdf",
    "picture": "png jpg jpeg gif webp bmp tif tiff avif",
    "recording": "wav mp3 m4a aac flac ogg oga opus wma aiff mp4 m4v mov mkv webm avi",
    "slides": "pptx",
    "sheets": "csv tsv xlsx xlsm xlsb xls ods",
    "word": "docx",
}
_READER_NAMES = {
    f".{extension}": reader_name
    for reader_name, extensions in _EXTENSIONS.items()
    for extension in extensions.split()
}


def get_reader_name(name: str) -> str:
    return _READER_NAMES.get(PurePath(name).suffix.lower(), "plain")


def read_document(data: bytes, name: str, reader_name: str | None = None) -> Document:
    """Parse with `reader_name`, or else by the extension of `name`. The default is plain text."""
    if not data:
        raise ToolFailure(f"{name} is empty.")
    module = import_module(f"{__name__}.{reader_name or get_reader_name(name)}")
    with wrap_parser_errors(name):
        document: Document = module.parse_document(data, name)
    if not (document.pending or any(block.text.strip() for block in document.blocks)):
        raise ToolFailure(f"{name} has no text to read. {document.warnings}".strip())
    return document
