from contextlib import closing

import pytest

from memento_tui import Assistant
from memento_tui.tools.http import is_public_address
from tests.support.documents import make_pptx
from tests.support.models import make_plan, make_tool_call
from tests.support.pdf import make_pdf
from tests.support.servers import Site

ARTICLE = "<html><title>Skarv</title><article><p>The lighthouse is 41 metres tall.</p></article>"


async def test_url_in_question_is_fetched(tool, site):
    url = site.add_page("/skarv", ARTICLE)

    output = await tool("fetch_page", question=f"Read {url}.", url=url)

    assert output == f"[1] Skarv ({url})\nThe lighthouse is 41 metres tall."


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_private_address_is_rejected_before_any_request(tool, site, host):
    url = site.add_page("/skarv", ARTICLE).replace("127.0.0.1", host)

    assert "private address" in await tool("fetch_page", url=url)
    assert not site.requested_paths


async def test_redirect_to_private_address_is_rejected(tool, site):
    with closing(Site()) as private_site:
        url = site.add_page("/go", status=302, location=private_site.add_page("/admin", "secret"))

        assert "private address" in await tool("fetch_page", question=url, url=url)
        assert not private_site.requested_paths


@pytest.mark.parametrize(
    "address",
    [
        "10.0.0.1",
        "100.64.0.1",
        "169.254.0.9",
        "::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "0.0.0.0",
    ],
)
def test_private_address_is_detected_in_each_notation(address):
    assert not is_public_address(address)
    assert is_public_address("93.184.216.34")


async def test_non_http_scheme_is_rejected(tool, notes):
    assert "Only http and https" in await tool("fetch_page", url=(notes / "ferry.txt").as_uri())


async def test_private_proxy_is_used_and_private_hosts_stay_blocked(tool, site, monkeypatch):
    monkeypatch.setenv("http_proxy", site.url)
    monkeypatch.setenv("no_proxy", "")
    site.add_page("http://pages.test/skarv", ARTICLE)

    allowed_output = await tool(
        "fetch_page", settings={"private_hosts": ["pages.test"]}, url="http://pages.test/skarv"
    )
    rejected_output = await tool("fetch_page", url=site.add_page("/admin", "secret"))

    assert "41 metres" in allowed_output
    assert "private address" in rejected_output
    assert site.requested_paths == ["http://pages.test/skarv"]


async def test_pdf_is_detected_by_magic_bytes(tool, site):
    url = site.add_page("/get", make_pdf(["One", "Two"]), content_type="application/octet-stream")

    assert f"({url}, page 2)\nTwo" in await tool("fetch_page", question=url, url=url)


async def test_response_over_size_limit_is_rejected(tool, site):
    url = site.add_page("/big", b"x" * 100_000, content_length=str(2**31))

    assert "larger than 50 MB" in await tool("fetch_page", question=url, url=url)


async def test_web_tools_are_withheld_when_web_is_disabled(tool, site):
    output = await tool("web_search", settings={"web": False}, query="tides")

    assert "no tool 'web_search'" in output
    assert not site.requested_paths


async def test_reader_is_selected_by_media_type_or_extension(tool, site):
    media_type = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
    slides_url = site.add_page(
        "/deck", make_pptx(["One", "The tide is 4 metres"]), content_type=media_type
    )
    table_url = site.add_page("/tides.csv", "port;height\nOslo;4\n", content_type="text/plain")

    assert f"({slides_url}, slide 2)" in await tool(
        "fetch_page", question=slides_url, url=slides_url
    )
    assert "cells A2:B2" in await tool("fetch_page", question=table_url, url=table_url)


async def test_page_is_cached_unless_question_is_repeated(models, site):
    url = site.add_page("/skarv", ARTICLE)
    models.planner = lambda request: "Done." if len(request["messages"]) > 2 else make_plan("Read")
    models.executor = lambda r: (
        "Read." if len(r["messages"]) > 2 else make_tool_call("fetch_page", url=url)
    )
    request_counts = []

    async with Assistant() as assistant:
        for question in ("How tall is it?", "How old is it?", "how tall is it"):
            await assistant.ask(f"{question} {url}").result()
            request_counts.append(len(site.requested_paths))

    assert request_counts == [1, 1, 2]


async def test_long_page_returns_opening_and_snippets_with_unescaped_identifiers(tool, site):
    filler = " ".join(f"The tide turned on day {n}, as it does." for n in range(12))
    sections = [f"<p>{filler} Call disk_usage{n} for the free space.</p>" for n in range(50)]
    url = site.add_page(
        "/long", f"<article><p>Written by the harbour office.</p>{''.join(sections)}"
    )

    output = await tool("fetch_page", question=url, url=url, query="disk_usage7 free space")

    assert "disk_usage7" in output
    assert "harbour office" in output
    assert output.count("free space") > 3
    assert len(output) < len("".join(sections)) / 9
