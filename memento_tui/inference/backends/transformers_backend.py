"""Text generation with transformers on the CPU. Runs in the inference worker."""

import time
from collections.abc import Callable
from typing import Any

from memento_tui.errors import ContextOverflow, ModelError, describe_cause
from memento_tui.events import Emit, ignore_event
from memento_tui.inference.download import get_model_directory
from memento_tui.inference.precision import select_dtype
from memento_tui.records import Message, Usage

# Prompt lookup decoding: answers mostly repeat the prompt, so one pass can verify several tokens.
_PROMPT_LOOKUP_TOKENS = 6
_CANCELLATION_POLL_SECONDS = 0.25

_loaded_models: dict[str, tuple[Any, Any]] = {}


def load_model(report: Emit, model_id: str) -> None:
    if model_id in _loaded_models:
        return
    directory = get_model_directory(model_id, report)
    from transformers import AutoModelForCausalLM, AutoTokenizer

    try:
        tokenizer = AutoTokenizer.from_pretrained(directory)
        model = AutoModelForCausalLM.from_pretrained(directory, dtype=select_dtype())
    except (OSError, ValueError) as error:
        raise ModelError(
            f"Cannot load {model_id} as a chat model ({describe_cause(error)}). Choose another."
        ) from error
    if not tokenizer.chat_template:
        raise ModelError(f"{model_id} has no chat template. Choose an instruction-tuned model.")
    _loaded_models[model_id] = (tokenizer, model)


def generate_text(
    write_text: Callable[[str], None], model_id: str, messages: list[Message], max_tokens: int
) -> Usage:
    from torch.nn.modules.module import register_module_forward_pre_hook
    from transformers import TextStreamer

    class Streamer(TextStreamer):
        def on_finalized_text(self, text: str, stream_end: bool = False) -> None:
            write_text(text)

    load_model(ignore_event, model_id)
    tokenizer, model = _loaded_models[model_id]
    inputs = tokenizer.apply_chat_template(
        messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
    )
    input_token_count = inputs["input_ids"].shape[1]
    if input_token_count + max_tokens > getattr(model.config, "max_position_embeddings", 8192):
        raise ContextOverflow(f"The question is too long for {model_id}. Shorten it.")
    last_poll_time = time.monotonic()

    def poll_cancellation(*_: object) -> None:
        # Prefill writes nothing for seconds, and only a write detects a cancellation.
        nonlocal last_poll_time
        if time.monotonic() - last_poll_time > _CANCELLATION_POLL_SECONDS:
            last_poll_time = time.monotonic()
            write_text("")

    with register_module_forward_pre_hook(poll_cancellation):
        output = model.generate(
            **inputs,
            max_new_tokens=max_tokens,
            do_sample=False,
            prompt_lookup_num_tokens=_PROMPT_LOOKUP_TOKENS,
            streamer=Streamer(tokenizer, skip_prompt=True, skip_special_tokens=True),
        )
    return Usage(input_token_count, output.shape[1] - input_token_count)
