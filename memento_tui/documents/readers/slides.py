"""PowerPoint, with one block per slide, including tables, charts and speaker notes."""

import io
from collections.abc import Iterator
from typing import Any

from pptx import Presentation
from pptx.shapes.group import GroupShape
from pptx.shapes.picture import Picture

from memento_tui.documents.document import Block, Document, format_image_warning
from memento_tui.documents.readers.archive import open_zip


def parse_document(data: bytes, name: str) -> Document:
    open_zip(data, name).close()
    blocks, image_count = [], 0
    for slide_number, slide in enumerate(Presentation(io.BytesIO(data)).slides, 1):
        shapes = list(_flatten_groups(slide.shapes))
        image_count += sum(isinstance(shape, Picture) for shape in shapes)
        lines = [line for shape in shapes for line in _extract_lines(shape)]
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            lines.append(notes.text)
        title = slide.shapes.title.text if slide.shapes.title is not None else ""
        text = "\n".join(filter(None, lines)).replace("\v", "\n")
        blocks.append(
            Block(text, title.replace("\v", " "), f", slide {slide_number}", starts_passage=True)
        )
    return Document(name, blocks, format_image_warning(image_count))


def _flatten_groups(shapes: Any) -> Iterator[Any]:
    for shape in shapes:
        yield from _flatten_groups(shape.shapes) if isinstance(shape, GroupShape) else [shape]


def _extract_lines(shape: Any) -> Iterator[str]:
    if shape.has_text_frame:
        yield shape.text_frame.text
    elif getattr(shape, "has_table", False):
        yield from (" | ".join(cell.text for cell in row.cells) for row in shape.table.rows)
    elif getattr(shape, "has_chart", False):
        for plot in shape.chart.plots:
            for series in plot.series:
                points = zip(plot.categories, series.values, strict=False)
                yield from (f"{series.name} | {label} | {value}" for label, value in points)
