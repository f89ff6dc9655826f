"""Extracts the main text of a web page, without navigation or advertisements."""

from dataclasses import replace

import trafilatura

from memento_tui.documents.document import Document
from memento_tui.documents.readers import html


def parse_document(data: bytes, name: str) -> Document:
    page = trafilatura.load_html(data)
    title = "" if page is None else page.findtext(".//title", "").strip()
    text = trafilatura.extract(page, output_format="html", include_comments=False, fast=True)
    # If no article is detected, as on a page with only a table, parse the whole page.
    blocks = (text and html.parse_html(text, name).blocks) or html.parse_document(data, name).blocks
    return Document(title or name, [replace(block, location_suffix="") for block in blocks])
