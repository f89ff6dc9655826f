"""Exports a run or a thread as Markdown or one HTML page, or its sources as BibTeX."""

import html
import re
from collections.abc import Sequence
from pathlib import Path

from memento_tui.citations import markers
from memento_tui.errors import UsageError
from memento_tui.records import Run, Source
from memento_tui.records.locator import Locator
from memento_tui.util.private_files import write_atomically
from memento_tui.util.text import to_single_line
from memento_tui.views import formatting

_HTML_TEMPLATE = """<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark }}
body {{ font: 1rem/1.55 system-ui, sans-serif; max-width: 46rem; margin: 2rem auto; padding: 0 1rem }}
blockquote, pre {{ margin: .5rem 0; padding-left: 1rem; border-left: 3px solid #8886; white-space: pre-wrap }}
td, th {{ border: 1px solid #8886; padding: .2rem .6rem }} table {{ border-collapse: collapse }}
small {{ opacity: .75; overflow-wrap: anywhere }} :target {{ outline: 2px solid #8886 }}
</style>
{body}
"""  # noqa: E501
_LATEX_ESCAPES = str.maketrans(
    {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"}
    | {character: f"\\{character}" for character in "&%$#_"}
)


def save_report(runs: Sequence[Run], path: Path, overwrite: bool = False) -> None:
    """The extension of `path` selects the format."""
    renderers = {".md": render_markdown, ".html": render_html, ".bib": render_bibtex}
    if not (render := renderers.get(path.suffix.lower())):
        raise UsageError(f"{path} has an unsupported extension. Use .md, .html or .bib.")
    if not (text := render(runs)):
        raise UsageError("There are no sources to save.")
    with write_atomically(path, overwrite) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")


def render_markdown(runs: Sequence[Run]) -> str:
    parts = []
    for run in runs:
        parts += [
            f"# {_escape_markdown(to_single_line(run.question))}",
            f"*{_escape_markdown(_format_byline(run))}*",
            _escape_tags_and_images(run.answer),
        ]
        parts += map(
            _escape_markdown, filter(None, [run.problem, *formatting.format_citation_notes(run)])
        )
        parts += ["## Sources"] * bool(run.sources)
        for source in run.sources:
            parts.append(
                f"**\\[{source.n}\\] {_escape_markdown(source.title)}** "
                f"({_escape_markdown(source.location)})"
            )
            parts.append("\n".join(f"    {line}" for line in source.code.splitlines()))
            parts.append(
                "\n".join(f"> {_escape_markdown(line)}" for line in source.quote.splitlines())
            )
    return "\n\n".join(filter(None, parts)) + "\n"


def render_html(runs: Sequence[Run]) -> str:
    body = "\n".join(_render_article(run, f"run{number}") for number, run in enumerate(runs, 1))
    return _HTML_TEMPLATE.format(
        title=html.escape(to_single_line(runs[0].question, 100)), body=body
    )


def render_bibtex(runs: Sequence[Run]) -> str:
    citations = ((run, source) for run in runs for source in run.sources if not source.code)
    citations_by_location = {source.location: (run, source) for run, source in citations}
    return "\n".join(
        _render_bibtex_entry(number, *pair)
        for number, pair in enumerate(citations_by_location.values(), 1)
    )


def link_citations(run: Run, url_prefix: str) -> str:
    """Return the answer with each [n] linked to `url_prefix` + n, and [unverified] in bold."""
    source_numbers = {source.n for source in run.sources}

    def replace_marker(match: re.Match[str], numbers: list[int]) -> str:
        if not source_numbers.issuperset(numbers):
            return match[0]
        links = "".join(f"[\\[{n}\\]]({url_prefix}{n})" for n in numbers)
        return match["space"] + (links or "**\\[unverified\\]**")

    return markers.rewrite_markers(run.answer, replace_marker)


def _render_article(run: Run, anchor: str) -> str:
    from markdown_it import MarkdownIt

    answer = MarkdownIt("js-default").disable("image").render(link_citations(run, f"#{anchor}-"))
    notes = filter(None, [run.problem, *formatting.format_citation_notes(run)])
    parts = [
        f"<h1>{html.escape(run.question)}</h1><small>{html.escape(_format_byline(run))}</small>",
        answer,
    ]
    parts += [f"<p><small>{html.escape(note)}</small></p>" for note in notes]
    parts += ["<h2>Sources</h2>"] * bool(run.sources)
    for source in run.sources:
        before, quote, after = map(html.escape, source.split_context())
        location = html.escape(source.location)
        if source.location.startswith(("http://", "https://")):
            location = (
                f'<a href="{html.escape(_split_location(source.location)[0])}">{location}</a>'
            )
        code = f"<pre>{html.escape(source.code)}</pre>" if source.code else ""
        parts.append(
            f'<section id="{anchor}-{source.n}"><b>[{source.n}] {html.escape(source.title)}</b><br>'
            f"<small>{location}</small>{code}"
            f"<blockquote>{before}<mark>{quote}</mark>{after}</blockquote></section>"
        )
    return f"<article>\n{chr(10).join(parts)}\n</article>"


def _render_bibtex_entry(number: int, run: Run, source: Source) -> str:
    uri, position = _split_location(source.location)
    fields = {"title": f"{{{source.title.translate(_LATEX_ESCAPES)}}}"}
    if paper := source.paper:
        fields["author"] = " and ".join(name.translate(_LATEX_ESCAPES) for name in paper.authors)
        texts = {"journal": paper.venue, "year": paper.year, "note": paper.notice}
        fields |= {name: text.translate(_LATEX_ESCAPES) for name, text in texts.items()}
        fields["doi"] = re.sub(r"[{}\\]", "", paper.doi)
    if uri.startswith(("http://", "https://")):
        fields["url"] = re.sub(r"[{}\\]", lambda match: f"%{ord(match[0]):02X}", uri)
        fields["urldate"] = run.started_at[:10]
    else:
        position = f"{Path(uri).name} {position}".strip()
    fields["howpublished"] = position.translate(_LATEX_ESCAPES)
    key = "".join(re.findall(r"[a-z]+", source.title.lower())[:2]) or "source"
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{'article' if source.paper else 'misc'}{{{key}{number},\n{lines}}}\n"


def _split_location(location: str) -> tuple[str, str]:
    """Return the path or URL, with its fragment if it has one, and the position in the document."""
    locator = Locator.from_location(location)
    return (location, "") if locator.anchor else (locator.uri, locator.position)


def _format_byline(run: Run) -> str:
    return f"{run.started_at[:10]} · {' and '.join(dict.fromkeys([run.planner, run.executor]))}"


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&#|~]", r"\\\g<0>", text)


def _escape_tags_and_images(answer: str) -> str:
    """Escape HTML tags and images outside code, since a prompt injection can insert them.

    A Markdown viewer would otherwise execute the tags and fetch the images.
    """
    from markdown_it import MarkdownIt

    fence_ranges = [
        token.map for token in MarkdownIt().parse(answer) if token.type == "fence" and token.map
    ]
    pattern = re.compile(r"(`+)[^`<!]*\1|\\.|(?P<tag><(?=[^\s\d=])|!(?=\[))")
    lines = [
        line
        if any(start <= index < end for start, end in fence_ranges)
        else pattern.sub(lambda match: f"\\{match[0]}" if match["tag"] else match[0], line)
        for index, line in enumerate(answer.split("\n"))
    ]
    return "\n".join(lines)
