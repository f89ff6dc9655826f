"""One question, its streamed answer and its sources."""

from collections.abc import Mapping

from markdown_it import MarkdownIt
from textual.containers import VerticalGroup
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Collapsible, Markdown, Static
from textual.widgets.markdown import MarkdownStream

from memento_tui import events
from memento_tui.frontends.tui.dialogs import SourceScreen, create_label, format_quote_in_context
from memento_tui.records import Case, Run, Source
from memento_tui.util.text import strip_control_characters, truncate_text
from memento_tui.views import formatting
from memento_tui.views.reports import link_citations

_CITATION_PREFIX = "#source-"


class RunView(VerticalGroup):
    """Shows `saved_run`, or without one a live run, whose events go to `apply_event`."""

    def __init__(self, question: str, saved_run: Run | None = None) -> None:
        self._run = saved_run
        self._answer_stream: MarkdownStream | None = None
        self._notices = VerticalGroup()
        text = link_citations(saved_run, _CITATION_PREFIX) if saved_run else None
        self._answer = Markdown(text, open_links=False, parser_factory=_create_markdown_parser)
        self._rating_label = create_label("", "rating")
        self._key_hint = create_label("", "rating")
        self._rating_label.display = self._key_hint.display = False
        super().__init__(
            create_label(truncate_text(strip_control_characters(question), 2_000), "question"),
            self._notices,
            self._answer,
            *(_create_footer_widgets(saved_run) if saved_run else ()),
            self._rating_label,
            self._key_hint,
        )

    async def apply_event(self, event: events.Event) -> None:
        match event:
            case events.Notice(text):
                await self._notices.mount(create_label(text, "note"))
            case events.AnswerGrew(text):
                # The stream coalesces chunks that arrive faster than they are rendered.
                self._answer_stream = self._answer_stream or Markdown.get_stream(self._answer)
                await self._answer_stream.write(text)
            case events.AnswerWithdrawn():
                await self._replace_answer("")
            case events.RunFinished(run):
                self._run = run
                await self._replace_answer(link_citations(run, _CITATION_PREFIX))
                await self.mount_all(_create_footer_widgets(run), before=self._rating_label)

    def show_key_hint(self, run: Run, keys_by_id: Mapping[str, str]) -> None:
        """Offer a rating or /resume. A run that another process is executing allows neither."""
        rating_hint = f"Was this useful?  {keys_by_id['up']} ▲ yes   {keys_by_id['down']} ▼ no"
        resume_hint = "/resume continues from its finished steps."
        self._key_hint.update(rating_hint if run.answer else resume_hint)
        self._key_hint.display = bool(run.answer or run.plan) and run.status != "running"

    def hide_key_hint(self) -> None:
        self._key_hint.display = False

    def show_rating(self, message: str, case: Case | None, keys_by_id: Mapping[str, str]) -> None:
        style = "" if not case else "$text-success" if case.reward else "$text-error"
        notes = [f"\n{line}" for line in formatting.format_case_notes(case)] if case else []
        self._rating_label.update(Content.assemble((message, style), *notes))
        self._rating_label.display = True
        hint = f"{keys_by_id['reason']} gives a reason   {keys_by_id['lesson']} edits the lesson"
        self._key_hint.update(hint if case else "")

    def on_markdown_link_clicked(self, event: Markdown.LinkClicked) -> None:
        sources = self._run.sources if self._run else ()
        sources_by_href = {f"{_CITATION_PREFIX}{source.n}": source for source in sources}
        if event.href in sources_by_href:
            self.app.push_screen(SourceScreen(sources_by_href[event.href]))
        else:
            # A link that a model wrote is untrusted, so its URL is shown and never opened.
            self.notify(
                strip_control_characters(event.href), title="This link leads to", markup=False
            )

    async def _replace_answer(self, text: str) -> None:
        if self._answer_stream:
            await self._answer_stream.stop()
            self._answer_stream = None
        if self._answer.source != text:
            await self._answer.update(text)


def _create_markdown_parser() -> MarkdownIt:
    # An HTML entity can encode a control character, and Textual does not render parsed HTML tags.
    return MarkdownIt("gfm-like", {"html": False, "linkify": False}).disable("entity")


def _create_footer_widgets(run: Run) -> list[Widget]:
    notes = [
        (run.problem, "error" if run.status == "failed" else "warning"),
        (formatting.format_citation_summary(run), "citation-summary"),
        *((warning, "warning") for warning in formatting.format_citation_warnings(run)),
    ]
    labels = [create_label(text, css_class) for text, css_class in notes if text]
    return [*labels, *map(_create_source_widget, run.sources)]


def _create_source_widget(source: Source) -> Collapsible:
    title = Content.assemble((f"[{source.n}] ", "$text-primary"), source.title)
    title += Content.styled(f"\n  {formatting.shorten_location(source.location)}", "dim")
    return Collapsible(
        Static(format_quote_in_context(source) + Content.styled(f"\n{source.location}", "dim")),
        title=title,  # type: ignore[arg-type]  # A plain string would be parsed as markup.
        collapsed_symbol="▸",
        expanded_symbol="▾",
    )
