"""What one thread's tools may do. Enforced in code, because a page can inject instructions."""

import asyncio
import re
from urllib.parse import urlsplit

from memento_tui.documents.attachments import Attachments
from memento_tui.errors import ToolFailure
from memento_tui.records import Approval, Approver, Run, ToolResult
from memento_tui.settings import Settings
from memento_tui.util.text import extract_urls

_BARE_HOST = re.compile(
    r"(?<![\w./@-])(?:[a-z][\w.-]*:\d{2,5}|\d{1,3}(?:\.\d{1,3}){3}(?::\d{2,5})?)(?![\w:-])", re.I
)


class Permissions:
    """Tracks where a thread's text came from. Only text that the user typed grants anything."""

    def __init__(self, settings: Settings, approve: Approver | None = None) -> None:
        self.attachments = Attachments().with_paths(settings.files)
        self.web = settings.web
        self._approve = approve
        self._approval_lock = asyncio.Lock()
        self._has_read_local_data = False
        self._has_private_case = False
        self._is_guard_waived = settings.web_after_files
        self._typed_questions: set[str] = set()
        self._known_urls: dict[str, str] = {}
        self._private_hosts = {_parse_host_and_port(host) for host in settings.private_hosts}

    @property
    def has_private_text(self) -> bool:
        return self._has_read_local_data or self._has_private_case

    @property
    def private_hosts(self) -> frozenset[tuple[str, int | None]]:
        return frozenset(self._private_hosts)

    def register_question(self, run: Run) -> None:
        """Allow the addresses that the user typed for `run`, including private ones."""
        if run.typed_addresses is None:
            self._typed_questions.add(run.question)
        for address in get_typed_addresses(run):
            self.register_urls(address)
            host, port = _parse_host_and_port(address)
            self._private_hosts |= {(host, port)} if port else {(host, 80), (host, 443)}

    def register_urls(self, text: str, model_input: str = "") -> None:
        """Record the URLs in a file, page or tool result. Fetching those discloses nothing new.

        A URL that also occurs in `model_input`, the tool's arguments, is an echo and is ignored.
        """
        for url in extract_urls(text):
            if (key := _normalize_url(url)) not in model_input:
                self._known_urls.setdefault(key, url.partition("#")[0])

    def register_result_urls(self, result: ToolResult, model_input: str = "") -> ToolResult:
        """Register the URLs in every passage that code did not print, and return `result`."""
        for passage in result.passages:
            if not passage.code:
                self.register_urls(f"{passage.location} {passage.text}", model_input)
        return result

    def mark_local_data_read(self) -> None:
        self._has_read_local_data = True

    def mark_private_case_recalled(self) -> None:
        self._has_private_case = True

    def is_private_host_allowed(self, host: str, port: int) -> bool:
        return not self._private_hosts.isdisjoint({(host, port), (host, None)})

    async def authorize_search(self, query: str) -> None:
        # The user's exact question contains nothing from a recalled case.
        if self._has_read_local_data or query not in self._typed_questions:
            await self._authorize_request("search the web for", query)

    async def authorize_fetch(self, url: str) -> str:
        """Return the URL to request. A known URL replaces the model's spelling of it."""
        known_url = self._known_urls.get(_normalize_url(url))
        if known_url and self.has_private_text:
            return known_url
        await self._authorize_request("fetch", url)
        return url

    async def _authorize_request(self, action: str, payload: str) -> None:
        async with self._approval_lock:  # Parallel steps must not ask the same question twice.
            if not self.has_private_text or self._is_guard_waived:
                return
            reason = (
                "read local files or tools"
                if self._has_read_local_data
                else "recalled a case that came from private files or tools"
            )
            if self._approve is None:
                raise ToolFailure(
                    f"Refused: this thread has {reason}, and the request could disclose their "
                    "text. The user can allow it with --web-after-files."
                )
            consent = await self._approve(
                Approval(
                    "Send this to the web?",
                    f"This thread has {reason}. The model wants to {action}:\n\n{payload}",
                    {"once": "Allow once", "always": "Allow for this thread", "no": "Refuse"},
                )
            )
            if consent not in ("once", "always"):
                raise ToolFailure("The user refused to send this to the web. Continue without it.")
            self._is_guard_waived = consent == "always"


def get_typed_addresses(run: Run) -> tuple[str, ...]:
    if run.typed_addresses is not None:
        return run.typed_addresses
    return (*extract_urls(run.question), *_BARE_HOST.findall(run.question))


def _normalize_url(url: str) -> str:
    return url.partition("#")[0].rstrip("/")


def _parse_host_and_port(address: str) -> tuple[str, int | None]:
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        return parts.hostname or "", parts.port
    except ValueError:
        return "", None
