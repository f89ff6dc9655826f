"""Local HTML files, with their headings, definitions and anchors.

Fetched pages use trafilatura instead. It is about 20 times slower, which is too slow for a
directory of hundreds of pages, and it drops the anchors that citations refer to.
"""

import re
from typing import Any

from lxml import etree

from memento_tui.documents.document import Block, Document
from memento_tui.util.decoding import decode_text

_HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCK_TAGS = ("p", "div", "li", "tr", "dd", "br", "table", "blockquote", "section", "figcaption")
_BOILERPLATE_TAGS = ("script", "style", "nav", "noscript", "template", "svg", "head")
_MIN_LINK_LIST_LENGTH = 30

# The tree is serialized to text in one call. Private-use sentinels preserve its structure.
_BREAK, _HEADING, _CODE, _ANCHOR = "\ue000", "\ue001", "\ue002", "\ue003"
_FORBIDDEN_CHARACTERS = re.compile(
    "[\ue000-\ue003\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:[1-8]|1[124-9]);"
)


def parse_document(data: bytes, name: str) -> Document:
    return parse_html(decode_text(data, name), name)


def parse_html(markup: str, name: str) -> Document:
    source = _FORBIDDEN_CHARACTERS.sub("", markup).encode()
    root = etree.fromstring(source, etree.HTMLParser(encoding="utf-8", huge_tree=True))
    if root is None:
        return Document(name, [])
    page_title = " ".join(root.findtext(".//title", "").split())
    etree.strip_elements(root, *_BOILERPLATE_TAGS, etree.Comment, with_tail=False)
    main_element = next(iter(root.xpath("(//main | //*[@role='main'])[1]")), root)
    _drop_link_lists(main_element)
    first_heading = next((_get_text(h1).strip(" \n¶") for h1 in main_element.iter("h1")), "")
    _insert_sentinels(main_element)
    return Document(first_heading or page_title or name, _split_blocks(_get_text(main_element)))


def _get_text(element: Any) -> str:
    return str(etree.tostring(element, method="text", encoding="unicode", with_tail=False))


def _drop_link_lists(main_element: Any) -> None:
    """Remove indexes and tables of contents, which match most queries but contain no answers."""
    for list_element in main_element.xpath(
        f".//ul[not(ancestor::ul)][count(.//a) >= {_MIN_LINK_LIST_LENGTH}]"
    ):
        links = list_element.xpath(".//a[not(contains(@href, '://'))]")
        link_text_length = sum(len("".join(_get_text(link).split())) for link in links)
        if link_text_length > 0.7 * len("".join(_get_text(list_element).split())):
            list_element.clear(keep_tail=True)


def _insert_sentinels(main_element: Any) -> None:
    for element in main_element.iter("td", "th", "dt", "pre", *_BLOCK_TAGS, *_HEADING_TAGS):
        tag, parent = element.tag, element.getparent()
        if tag in ("td", "th"):
            prefix, suffix = "", " | "
        elif tag in _HEADING_TAGS or (tag == "dt" and element.get("id")):
            anchor = element.get("id") or parent.get("id") or ""
            prefix, suffix = f"{_BREAK}{_HEADING}{anchor}{_ANCHOR}", _BREAK
        elif tag == "pre":
            prefix, suffix = _BREAK + _CODE, _BREAK
        elif tag == "p" and parent.tag in ("td", "th"):
            prefix, suffix = "", " "
        else:
            prefix = suffix = _BREAK
        element.text = prefix + (element.text or "")
        element.tail = suffix + (element.tail or "")


def _split_blocks(flattened_text: str) -> list[Block]:
    blocks = []
    heading = location_suffix = ""
    for part in flattened_text.split(_BREAK):
        text = part[1:] if part.startswith(_CODE) else " ".join(part.split()).strip("| ")
        if text.startswith(_HEADING):
            anchor, _, text = text[1:].partition(_ANCHOR)
            heading = text = text.strip("¶ ")
            location_suffix = f"#{anchor}" if anchor else ""
        if text:
            blocks.append(Block(text, heading, location_suffix))
    return blocks
