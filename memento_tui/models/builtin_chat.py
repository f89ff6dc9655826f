"""The chat model for `builtin/<Hugging Face id>`."""

from collections.abc import Callable

from memento_tui.events import Emit
from memento_tui.inference.client import InferenceClient
from memento_tui.models.config import ModelConfig
from memento_tui.models.replies import UsageListener
from memento_tui.models.thinking import VisibleTextStream, extract_visible_text
from memento_tui.records import Prompt, Reply, make_assistant_message

_DEFAULT_MAX_TOKENS = 512


class BuiltinChat:
    def __init__(
        self, config: ModelConfig, inference: InferenceClient, on_usage: UsageListener
    ) -> None:
        self.name = config.name
        self.context_window = config.context_window
        self._model_id = config.model_id
        self._inference = inference
        self._on_usage = on_usage

    async def load_model(self, emit: Emit) -> None:
        await self._inference.load_language_model(self._model_id, emit)

    async def supports_vision(self) -> bool:
        return False

    async def complete_prompt(self, prompt: Prompt, on_text: Callable[[str], None]) -> Reply:
        stream, max_tokens = VisibleTextStream(on_text), prompt.max_tokens or _DEFAULT_MAX_TOKENS
        usage = await self._inference.generate_text(
            self._model_id, prompt.messages, max_tokens, stream.append_chunk
        )
        self._on_usage(self.name, usage)
        text = extract_visible_text(stream.raw_text)
        is_truncated = usage.output_tokens >= max_tokens
        return Reply(
            text=text.strip(),
            message=make_assistant_message(text),
            usage=usage,
            is_truncated=is_truncated,
        )
