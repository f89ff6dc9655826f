import json

import pytest

from memento_tui.documents.readers import read_document
from memento_tui.records.locator import Locator
from tests.support import documents
from tests.support.pdf import make_pdf

HTML = b'<h2 id="fees">Fees</h2><p>Five euros.</p>'
# File name: (content, the expected Locator fields of its last passage).
FILES = {
    "a.pdf": (make_pdf(["One", "Two"]), {"position": "page 2", "page": 2}),
    "a.txt": (b"\n\nFive euros.", {"position": "line 3", "line": 3}),
    "a.md": (b"Intro\n\n# Fees\nFive euros.", {"position": "line 3", "line": 3}),
    "a.html": (HTML, {"position": "#fees", "anchor": "fees"}),
    "a.HTM": (HTML, {"position": "#fees", "anchor": "fees"}),
    "a.xhtml": (HTML, {"position": "#fees", "anchor": "fees"}),
    "a.docx": (documents.make_docx("Fees, page 2", "Five."), {"position": "under “Fees, page 2”"}),
    "a.pptx": (documents.make_pptx(["One", "Two"]), {"position": "slide 2"}),
    "a.csv": (b"port,fee\nOslo,5\n", {"position": "cells A2:B2"}),
    "a.xlsx": (
        documents.make_xlsx(**{"Fees, #1": [["port", "fee"], ["Oslo", 5]]}),
        {"position": "sheet Fees, #1, cells A2:B2"},
    ),
    "a.json": (json.dumps({"a, b": "x " * 400}).encode(), {"position": "at $.a, b"}),
    "a.vtt": (b"WEBVTT\n\n01:15.000 --> 01:17.000\nFive.\n", {"position": "at 0:01:15"}),
    "a.zip": (documents.make_zip({"in/b.md": "Five."}), {"position": "in/b.md, line 1"}),
}


@pytest.mark.parametrize("directory", ["/notes", "/Smith, John", "/C# notes", "/a, page 2/#3"])
@pytest.mark.parametrize("name", FILES)
def test_location_suffix_of_each_reader_is_parsed(directory, name):
    content, expected_fields = FILES[name]
    path = f"{directory}/{name}"

    location = read_document(content, name).split_passages(path)[-1].location

    assert Locator.from_location(location) == Locator(path, **expected_fields)


@pytest.mark.parametrize(
    "uri",
    [
        "/notes/Smith, John.png",
        "/notes/report, page 3.png",
        "/notes/issue #12.png",
        "https://example.org/a,b#section",
        "MCP server tides",
        "run_python",
    ],
)
def test_comma_or_hash_in_uri_is_not_a_position(uri):
    assert Locator.from_location(uri) == Locator(uri)
    assert Locator.from_location(f"{uri}, page 4") == Locator(uri, "page 4", page=4)


@pytest.mark.parametrize(
    ("uri", "suffix"),
    [
        ("/notes/html#2/a.txt", ", line 3"),
        ("/notes/lunch, at $5.txt", ", line 3"),
        ("/notes/piano, sheet music.csv", ", cells A2:B2"),
        ("/notes/a.Html", "#fees"),
    ],
)
def test_uri_is_recovered_from_ambiguous_location(uri, suffix):
    assert Locator.from_location(uri + suffix).uri == uri
