"""Word documents. They have no fixed pages, so a block is located by its heading."""

import io
from dataclasses import replace

import mammoth

from memento_tui.documents.document import Document, format_image_warning
from memento_tui.documents.readers import html
from memento_tui.documents.readers.archive import open_zip
from memento_tui.util.text import to_single_line

_STYLE_MAP = "p[style-name='Title'] => h1:fresh\ncomment-reference => sup"


def parse_document(data: bytes, name: str) -> Document:
    open_zip(data, name).close()
    images: list[object] = []

    def skip_image(image: object) -> list[object]:
        images.append(image)
        return []

    markup = mammoth.convert_to_html(
        io.BytesIO(data), style_map=_STYLE_MAP, convert_image=skip_image
    ).value
    blocks = [
        replace(
            block,
            location_suffix=f", under “{to_single_line(block.heading, 60)}”"
            if block.heading
            else "",
        )
        for block in html.parse_html(markup, name).blocks
    ]
    return Document(name, blocks, format_image_warning(len(images)))
