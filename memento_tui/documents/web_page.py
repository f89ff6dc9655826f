"""Selects the reader for a fetched URL."""

import mimetypes
from urllib.parse import urlsplit

from memento_tui.documents import readers
from memento_tui.documents.document import Document


def read_page(data: bytes, media_type: str, url: str) -> Document:
    """Detect the format from the magic bytes, then `media_type`, then the extension in `url`."""
    if data.startswith(b"%PDF-"):
        reader_name = "pdf"
    elif "html" in media_type or data.lstrip()[:14].lower().startswith((b"<!doctype h", b"<html")):
        reader_name = "article"
    else:
        names = (
            f"page{_EXTENSIONS.get(media_type) or mimetypes.guess_extension(media_type)}",
            urlsplit(url).path,
        )
        reader_name = next(
            (r for r in map(readers.get_reader_name, names) if r != "plain"), "plain"
        )
    return readers.read_document(data, url, reader_name)


_OFFICE_TYPE_PREFIX = "application/vnd.openxmlformats-officedocument"

# The mimetypes module lacks these before Python 3.14.
_EXTENSIONS = {
    f"{_OFFICE_TYPE_PREFIX}.wordprocessingml.document": ".docx",
    f"{_OFFICE_TYPE_PREFIX}.presentationml.presentation": ".pptx",
    f"{_OFFICE_TYPE_PREFIX}.spreadsheetml.sheet": ".xlsx",
    "application/vnd.oasis.opendocument.spreadsheet": ".ods",
    "audio/wav": ".wav",
    "image/webp": ".webp",
}
