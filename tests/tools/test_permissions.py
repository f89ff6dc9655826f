"""Network requests need approval after an attached file has been read."""

import pytest

from tests.support.models import extract_text, make_plan, make_tool_call

READ_FILE_CALL = make_tool_call("read_file", path="ferry.txt")


@pytest.fixture(autouse=True)
def single_step_plan(models, site):
    site.add_page("/search", '{"results": []}')
    models.planner = [make_plan("Work"), "Done."]


@pytest.mark.parametrize(
    "read_call",
    [
        READ_FILE_CALL,
        make_tool_call("search_files", query="ferry"),
        make_tool_call("run_python", code="open('ferry.txt')"),
    ],
)
async def test_search_after_file_read_is_denied_without_approver(
    ask, models, site, notes, read_call
):
    models.executor = [read_call, make_tool_call("web_search", query="noon on Sundays"), "Done."]

    await ask("Ferry?", [notes])

    assert not site.requested_paths
    assert "--web-after-files" in extract_text(models.requests["executor"][2])


async def test_web_after_files_allows_search_after_file_read(ask, models, site, notes):
    models.executor = [READ_FILE_CALL, make_tool_call("web_search", query="ferries"), "Done."]

    await ask("Ferry?", [notes], web_after_files=True)

    assert len(site.requested_paths) == 1


@pytest.mark.parametrize(
    ("choice", "prompt_count", "request_count"), [("no", 2, 0), ("once", 2, 2), ("always", 1, 2)]
)
async def test_approval_choice_determines_prompt_and_request_counts(
    ask, models, site, notes, choice, prompt_count, request_count
):
    models.executor = [
        READ_FILE_CALL,
        make_tool_call("web_search", query="one"),
        make_tool_call("web_search", query="two"),
        ".",
    ]
    approvals = []

    async def choose_approval(approval):
        approvals.append(approval)
        return choice

    await ask("Ferry?", [notes], choose_approval)

    assert (len(approvals), len(site.requested_paths)) == (prompt_count, request_count)
    assert approvals[0].detail.endswith("one")


async def test_only_model_generated_urls_need_approval(ask, models, site, notes):
    document_url = site.add_page("/timetable", "<p>Times</p>")
    generated_url = f"{document_url}?leak=noon"
    (notes / "ferry.txt").write_text(f"See the timetable ({document_url}).")
    models.executor = [
        READ_FILE_CALL,
        make_tool_call("run_python", code=f"print({generated_url!r})"),
        make_tool_call("fetch_page", url=generated_url),
        make_tool_call("fetch_page", url=document_url),
        "Done.",
    ]

    await ask("Ferry?", [notes], private_hosts=["127.0.0.1"])

    assert site.requested_paths == ["/timetable"]
