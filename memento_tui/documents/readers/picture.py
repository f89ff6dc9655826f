"""Images. Their text is extracted later, by a vision model."""

import io
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

from memento_tui.documents.document import Document, PendingMedia
from memento_tui.errors import wrap_parser_errors

_MAX_SIDE_PIXELS = 1_568


def parse_document(data: bytes, name: str) -> Document:
    with Image.open(io.BytesIO(data)) as image:
        page_count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    return Document(name, [], pending=PendingMedia("picture", tuple(range(1, page_count + 1))))


def render_jpeg(source: Path | bytes, name: str, pending: PendingMedia, page: int) -> bytes:
    """Render one page as a JPEG of at most _MAX_SIDE_PIXELS, without EXIF data such as location."""
    image: Any
    with wrap_parser_errors(name):
        if pending.kind == "scan":
            import pypdfium2

            with pypdfium2.PdfDocument(source) as pdf:
                pdf_page = pdf[page - 1]
                image = pdf_page.render(_MAX_SIDE_PIXELS / max(pdf_page.get_size())).to_pil()
        else:
            image = Image.open(source if isinstance(source, Path) else io.BytesIO(source))
            image.seek(page - 1)
            image = ImageOps.exif_transpose(image)
            image.thumbnail((_MAX_SIDE_PIXELS, _MAX_SIDE_PIXELS))
        canvas = Image.new("RGBA", image.size, "white")
        canvas.alpha_composite(image.convert("RGBA"))
    canvas.convert("RGB").save(jpeg := io.BytesIO(), "JPEG", quality=90)
    return jpeg.getvalue()
