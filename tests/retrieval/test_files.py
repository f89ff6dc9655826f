import pytest

from memento_tui.documents.attachments import Attachments
from memento_tui.errors import UsageError
from tests.support.pdf import make_pdf


async def test_search_ranks_passages_and_reindexes_changed_file(tool, notes):
    output_before = await tool("search_files", [notes], query="When does the ferry leave?")
    (notes / "ferry.txt").write_text("The ferry leaves at dawn.")
    output_after = await tool("search_files", [notes], query="When does the ferry leave?")

    assert output_before.startswith("[1] ferry.txt")
    assert ("noon" in output_before, "noon" in output_after, "dawn" in output_after) == (
        True,
        False,
        True,
    )


async def test_search_excludes_attachments_of_other_threads(tool, notes):
    await tool("search_files", [notes], query="lighthouse")

    assert "No passage" in await tool("search_files", [notes / "ferry.txt"], query="lighthouse")


@pytest.mark.parametrize("query", ['ferry" OR (', "ferry NEAR/2 *", "text: -ferry"])
async def test_fts_syntax_in_query_is_treated_as_text(tool, notes, query):
    assert "at noon" in await tool("search_files", [notes], query=query)


async def test_search_matches_unspaced_script(tool, notes):
    (notes / "tea.txt").write_text("龙井茶产于浙江省杭州市西湖一带。", encoding="utf-8")

    assert "杭州" in await tool("search_files", [notes], query="龙井茶产于哪里？")


@pytest.mark.parametrize("name", ["../secret.txt", "link.txt", ".env", ".git/config", "out/key"])
async def test_hidden_files_and_files_outside_attachments_are_unreadable(tool, notes, name):
    (notes / ".git").mkdir()
    for path in ("../secret.txt", "../key", ".env", ".git/config"):
        (notes / path).write_text("the password is swordfish")
    (notes / "link.txt").symlink_to(notes.parent / "secret.txt")
    (notes / "out").symlink_to(notes.parent)

    read_output = await tool("read_file", [notes], path=str(notes / name))
    python_output = await tool("run_python", [notes], code=f"open({str(notes / name)!r}).read()")
    search_output = await tool("search_files", [notes], query="password")

    assert "not an attached file" in read_output
    assert "not an attached file" in python_output
    assert "swordfish" not in search_output


async def test_match_in_long_pdf_is_cited_by_page(tool, tmp_path):
    pages = ["Nothing of note is written on this page of the report."] * 320
    pages[299] = "The vault code is 8841."
    (tmp_path / "report.pdf").write_bytes(make_pdf(pages))

    output = await tool("read_file", [tmp_path / "report.pdf"], path="report.pdf", query="vault")

    assert "report.pdf, page 300)\nThe vault code is 8841." in output


async def test_long_file_is_paginated(tool, tmp_path):
    (tmp_path / "log.txt").write_text("\n".join(f"entry number {n}" for n in range(1_000)))

    first_part = await tool("read_file", [tmp_path / "log.txt"], path="log.txt")
    last_part = await tool("read_file", [tmp_path / "log.txt"], path="log.txt", part=3)

    assert first_part.startswith("Part 1 of a document in 3 parts")
    assert last_part.endswith("entry number 999")


async def test_html_is_split_by_section_without_boilerplate(tool, tmp_path):
    (tmp_path / "page.html").write_text(
        "<title>T</title><script>evil()</script><nav>Menu</nav><h1>Harbour</h1>"
        '<h2 id="fees">Fees</h2><table><tr><td><p>Kayak</p></td><td>5 €</td></tr></table>',
        encoding="utf-8",
    )

    output = await tool("read_file", [tmp_path / "page.html"], path="page.html")

    assert output.endswith(f"Harbour › Fees ({tmp_path}/page.html#fees)\nFees\nKayak | 5 €")
    assert "evil" not in output
    assert "Menu" not in output


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.pdf", b"%PDF-1.4 broken", "is damaged"),
        ("a.txt", b"", "is empty"),
        ("a.bin", bytes(range(256)) * 8, "is neither text"),
    ],
)
async def test_unreadable_file_is_reported_with_cause(tool, tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)

    assert f"Error: {name} {cause}" in await tool("read_file", [tmp_path / name], path=name)


def test_unresolvable_attachment_is_reported_with_cause(notes):
    with pytest.raises(UsageError, match="no such file or directory"):
        Attachments().with_paths([notes / "missing.txt"])
    with pytest.raises(UsageError, match="NotADirectoryError"):
        Attachments().with_paths([notes / "ferry.txt/child"])


async def test_escape_sequences_are_stripped(tool, tmp_path):
    (tmp_path / "a.txt").write_text("The plain words stay as they are. " * 5 + "\x1b[31mred\x07")

    assert (await tool("read_file", [tmp_path / "a.txt"], path="a.txt")).endswith("are. red")


@pytest.mark.parametrize("intact_byte_count", [0, 4_096])
async def test_corrupt_index_is_rebuilt(tool, notes, home, intact_byte_count):
    await tool("search_files", [notes], query="ferry")
    data = (index_file := home / "cache/passages.sqlite").read_bytes()
    index_file.write_bytes(data[:intact_byte_count].ljust(len(data), b"x"))

    assert "at noon" in await tool("search_files", [notes], query="ferry")
