"""Long documents: the time to search a PDF, and the fraction of a page sent to the executor.

QUESTIONS is JSON Lines with `question`, `ground_truth`, and `page`, a path inside DIRECTORY.
"""

import argparse
import asyncio
import os
import re
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.timing import (
    build_memento_command,
    build_python_command,
    print_result,
    read_rows,
    time_awaitable,
    time_command,
)
from memento_tui import Assistant, Run
from memento_tui.documents.web_page import read_page
from memento_tui.models.litellm_loader import load_litellm
from tests.support.servers import Site

MIN_PAGE_TOKENS = 4_000
EXTRACT_TEXT = (
    "import pypdfium2 as p; [x.get_textpage().get_text_range() for x in p.PdfDocument({!r})]"
)


async def measure_pdf_search(pdf):
    extraction = time_command(build_python_command(EXTRACT_TEXT.format(str(pdf))), 1)
    start_up = time_command(build_memento_command("tool", "run_python", '{"code": "1"}'), 3)
    first = time_command(
        build_memento_command("tool", "search_files", '{"query": "mean"}', "--file", pdf), 1
    )
    print_result("bare extraction", extraction)
    print_result("start-up", start_up)
    print_result("first search", first, [extraction[0] + min(start_up)], "both")
    async with Assistant() as assistant:
        (thread := assistant.new_thread()).attach_paths(pdf)
        later = [
            await time_awaitable(assistant.call_tool("search_files", {"query": query}, thread))
            for query in ("fit a model", "read a file", "draw random numbers", "plot the data")
        ]
    print_result("later searches", later[1:], first, "the first")


def has_answer(text, row):
    truths = "|".join(map(re.escape, row["ground_truth"].split("<|answer_split|>")))
    return bool(re.search(rf"(?<![\w\[])(?:{truths})(?![\w\]])", text, re.IGNORECASE))


async def measure_excerpts(rows, directory):
    def count_tokens(text):
        return len(load_litellm().encode(text=text))

    token_counts, answer_count = [], 0
    with closing(Site()) as site:
        async with Assistant() as assistant:
            for row in rows:
                data = (directory / row["page"]).read_bytes()
                url, thread = site.add_page(f"/{row['page']}", data), assistant.new_thread()
                text = "\n".join(block.text for block in read_page(data, "text/html", url).blocks)
                if (page_tokens := count_tokens(text)) >= MIN_PAGE_TOKENS and has_answer(text, row):
                    thread.permissions.register_question(Run("", "", url, url))
                    arguments = {"url": url, "query": row["question"]}
                    excerpt = (
                        await assistant.call_tool("fetch_page", arguments, thread)
                    ).format_output()
                    answer_count += has_answer(excerpt, row)
                    token_counts.append((count_tokens(excerpt), page_tokens))
    sent_tokens, page_tokens = map(sum, zip(*token_counts, strict=True))
    print(
        f"  Of {len(token_counts)} pages of {MIN_PAGE_TOKENS:,} tokens or more,"
        f" {sent_tokens / page_tokens:.1%} was sent (at most"
        f" {max(a / b for a, b in token_counts):.1%} of one), and the answer was in {answer_count}."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("pdf", "questions", "directory"):
        parser.add_argument(name, metavar=name.upper(), type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["MEMENTO_HOME"] = home
        asyncio.run(measure_pdf_search(args.pdf))
        asyncio.run(measure_excerpts(read_rows(args.questions), args.directory))
