"""PDF, with one block per page."""

from typing import Any

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_PAGEOBJ_IMAGE

from memento_tui.documents.document import Block, Document, PendingMedia
from memento_tui.errors import ToolFailure, describe_cause

# A scanned page can still contain a little text, such as a page number or a scanner's stamp.
_MIN_TEXT_LENGTH = 60


def parse_document(data: bytes, name: str) -> Document:
    blocks, scanned_pages = [], []
    try:
        with pypdfium2.PdfDocument(data) as pdf:
            for page_number, page in enumerate(pdf, 1):
                # pdfium writes U+FFFE where a word was hyphenated at the end of a line.
                text = page.get_textpage().get_text_range().replace("\ufffe", "")
                blocks.append(
                    Block(text, location_suffix=f", page {page_number}", starts_passage=True)
                )
                if len(text.strip()) < _MIN_TEXT_LENGTH and _is_scan(page, text):
                    scanned_pages.append(page_number)
    except pypdfium2.PdfiumError as error:
        if error.err_code == FPDF_ERR_PASSWORD:
            raise ToolFailure(f"{name} needs a password. Attach an unlocked copy.") from error
        raise ToolFailure(
            f"{name} is damaged or is not a PDF ({describe_cause(error)}). Get a fresh copy."
        ) from error
    return Document(
        name, blocks, pending=PendingMedia("scan", tuple(scanned_pages)) if scanned_pages else None
    )


def _is_scan(page: Any, text: str) -> bool:
    """On a page without text any object counts, since glyphs can be converted to outlines."""
    object_types = [FPDF_PAGEOBJ_IMAGE] if text.strip() else None
    return next(page.get_objects(object_types), None) is not None
