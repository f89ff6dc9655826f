"""A scripted model server. The request path selects the provider's wire format."""

import json
import threading
from dataclasses import dataclass, field

from memento_tui.agent.prompts import LESSON_INSTRUCTIONS
from tests.support import provider_formats
from tests.support.servers import LoopbackServer, send_response


@dataclass
class ToolCallReply:
    """A reply with tool calls, each a name and its arguments."""

    calls: list
    text: str = ""
    share_index: bool = False
    thought: str = ""


@dataclass
class ErrorReply:
    status: int
    message: str = "refused"
    headers: dict = field(default_factory=dict)


@dataclass
class StalledReply:
    """Sends its text, waits until `release` is set, then sends the rest."""

    text: str = ""
    rest: str = ""
    release: threading.Event = field(default_factory=threading.Event)


@dataclass
class TruncatedReply:
    """Sends its text and then `trailing_data`, and closes the connection mid-stream."""

    text: str
    trailing_data: str = ""


def make_plan(*descriptions, **common_fields):
    steps = [
        {"id": n, "description": text, **common_fields} for n, text in enumerate(descriptions, 1)
    ]
    return json.dumps({"plan": steps})


def make_tool_call(name, **arguments):
    return ToolCallReply([(name, arguments)])


def extract_text(value):
    """Join every string in a request, except those in its tool definitions."""
    if isinstance(value, dict):
        value = [child for key, child in value.items() if key != "tools"]
    if isinstance(value, list):
        return "\n".join(filter(None, map(extract_text, value)))
    return value if isinstance(value, str) else ""


class ModelServer(LoopbackServer):
    """Set a role's attribute to a list of replies, or to a function from request to reply."""

    def __init__(self):
        super().__init__()
        self.requests = {name: [] for name in ("planner", "executor", "lesson", "other")}
        self.planner, self.executor, self.lesson, self.other = [], [], [], []
        self.headers = []
        self.tags = [{"name": "planner"}]

    def handle_request(self, handler):
        provider = provider_formats.find_by_path(handler.path)
        if not provider or handler.command == "GET":
            model_list = {"data": [{"id": "planner"}], "models": self.tags}
            send_response(
                handler, 200, {"Content-Type": "application/json"}, json.dumps(model_list).encode()
            )
            return
        request = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
        model = request.get("model") or handler.path.rpartition("/")[2].partition(":")[0]
        role = "lesson" if LESSON_INSTRUCTIONS in extract_text(request) else model
        role = role if role in self.requests else "other"
        self.requests[role].append(request)
        self.headers.append(handler.headers)
        script = getattr(self, role)
        if callable(script):
            reply = script(request)
        else:
            reply = script.pop(0) if script else ErrorReply(400, f"the {role}'s script ran out")
        if isinstance(reply, ErrorReply):
            body = json.dumps(provider.make_error_body(reply.status, reply.message)).encode()
            send_response(
                handler, reply.status, {"Content-Type": "application/json"} | reply.headers, body
            )
            return
        send_response(handler, 200, {"Content-Type": provider.content_type})
        tool_reply = reply if isinstance(reply, ToolCallReply) else ToolCallReply([])
        try:
            for chunk in provider.stream_reply(
                model, self._generate_text_chunks(reply), tool_reply
            ):
                handler.wfile.write(chunk.encode())
        except EOFError:
            handler.wfile.write(reply.trailing_data.encode())

    def _generate_text_chunks(self, reply):
        text = reply if isinstance(reply, str) else reply.text
        for start in range(0, len(text), 5):
            yield text[start : start + 5]
        if isinstance(reply, TruncatedReply):
            raise EOFError
        if isinstance(reply, StalledReply):
            for _ in range(6_000):
                if reply.release.wait(0.01) or self.closing.is_set():
                    break
            yield reply.rest
