from dataclasses import replace

import pytest
from lxml import html
from markdown_it import MarkdownIt

from memento_tui import MementoError
from memento_tui.records import Claim, Paper, Run, Source
from memento_tui.views import reports

UNTRUSTED_TEXT = "<script>x</script> ![p](http://example.org/p.png) \\input{x} 50% }"
PAPER = Paper(("First Author", "Second Author"), "2015", "10.5555/a_b", "Sea Letters", "Retracted")
RUN = Run(
    "id",
    "thread",
    f"Tides? {UNTRUSTED_TEXT}",
    "Tides?",
    answer=f"Tides rise [1]. {UNTRUSTED_TEXT} [unverified].\n\n```\na <b\n```",
    sources=(
        Source(
            1,
            UNTRUSTED_TEXT,
            "https://doi.org/10.5555/a_b",
            "rise",
            f"Tides rise. {UNTRUSTED_TEXT}",
            paper=PAPER,
        ),
    ),
    claims=(Claim("Tides rise.", "matched", (1,)), Claim(UNTRUSTED_TEXT, "unverified", (), "no")),
)


def make_run_citing(location):
    return replace(RUN, sources=(Source(1, "Tides", location, "rise", "Tides rise."),))


@pytest.mark.parametrize(
    "render", [reports.render_html, lambda runs: MarkdownIt().render(reports.render_markdown(runs))]
)
def test_untrusted_text_is_escaped_and_warnings_are_kept(render):
    page = html.fromstring(render([RUN]))

    assert not page.xpath("//script | //img")
    for expected in (
        "[unverified]",
        "1 of 2 claims",
        "[1] Retracted",
        "<script>x</script>",
        "a <b",
    ):
        assert expected in page.text_content()


def test_citation_links_to_its_quote():
    page = html.fromstring(reports.render_html([RUN]))

    (target,) = page.xpath("//a[text()='[1]']/@href")
    assert page.get_element_by_id(target[1:]).findtext(".//mark") == "rise"


def test_bibtex_deduplicates_sources_and_escapes_text():
    entry = reports.render_bibtex([RUN, RUN])

    assert entry.count("@article") == 1
    assert entry.count("{") == entry.count("}")
    assert "\\input" not in entry
    for field in ("author = {First Author and Second Author}", "doi = {10.5555/a_b}", "Retracted"):
        assert field in entry


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ("/notes/Smith, J/tides, 2015.pdf, page 3", "tides, 2015.pdf page 3"),
        ("/notes/Smith, J/tides.png", "tides.png"),
        ("/notes/tides.html#spring", "tides.html\\#spring"),
    ],
)
def test_bibtex_names_a_local_file_and_its_position(location, expected):
    assert f"howpublished = {{{expected}}}" in reports.render_bibtex([make_run_citing(location)])


@pytest.mark.parametrize(
    ("url", "suffix"),
    [
        ("https://example.org/Smith, J/tides.pdf", ", page 3"),
        ("https://example.org/Smith, J", ""),
        ("https://example.org/tides#spring", ""),
        ("https://example.org/tides.html#spring", ""),
    ],
)
def test_web_source_links_to_its_whole_url(url, suffix):
    runs = [make_run_citing(url + suffix)]

    assert html.fromstring(reports.render_html(runs)).xpath("//section//a/@href") == [url]
    assert f"url = {{{url}}}" in reports.render_bibtex(runs)


def test_unsupported_extension_is_rejected(tmp_path):
    with pytest.raises(MementoError, match="unsupported extension"):
        reports.save_report([RUN], tmp_path / "run.doc")
