"""The streaming formats of four providers. Each reply uses 100 input and 7 output tokens."""

import json

SIGNATURE = "c2lnbmVkIHRob3VnaHQ="


def format_sse_event(data, name=""):
    return (f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n"


def encode_arguments(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


class OpenAI:
    path, content_type = "/chat/completions", "text/event-stream"

    def make_error_body(self, status, message):
        return {"error": {"message": message, "type": "error", "param": None, "code": None}}

    def stream_reply(self, model, text_chunks, reply):
        envelope = {"id": "c", "object": "chat.completion.chunk", "model": model, "created": 1}

        def format_chunk(delta, finish_reason=None):
            return format_sse_event(
                envelope
                | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}
            )

        for text_chunk in text_chunks:
            yield format_chunk({"role": "assistant", "content": text_chunk})
        for call_index, (name, arguments) in enumerate(reply.calls):
            index, text = 0 if reply.share_index else call_index, encode_arguments(arguments)
            function = {"name": name, "arguments": text[:3]}
            first_delta = {
                "index": index,
                "id": f"call{call_index}",
                "type": "function",
                "function": function,
            }
            yield format_chunk({"tool_calls": [first_delta]})
            yield format_chunk(
                {"tool_calls": [{"index": index, "function": {"arguments": text[3:]}}]}
            )
        yield format_chunk({}, "tool_calls" if reply.calls else "stop")
        usage = {"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 107}
        yield format_sse_event(envelope | {"choices": [], "usage": usage})
        yield "data: [DONE]\n\n"


class Anthropic:
    path, content_type = "/v1/messages", "text/event-stream"

    def make_error_body(self, status, message):
        error_types = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error"}
        type_name = error_types.get(
            status, "api_error" if status >= 500 else "invalid_request_error"
        )
        return {"type": "error", "error": {"type": type_name, "message": message}}

    def stream_reply(self, model, text_chunks, reply):
        def format_typed_event(type_name, **fields):
            return format_sse_event({"type": type_name, **fields}, type_name)

        usage = {"input_tokens": 100, "output_tokens": 1}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": model}
        yield format_typed_event("message_start", message=message | {"content": [], "usage": usage})
        for index, (block, deltas) in enumerate(self._generate_blocks(text_chunks, reply)):
            yield format_typed_event("content_block_start", index=index, content_block=block)
            for delta in deltas:
                yield format_typed_event("content_block_delta", index=index, delta=delta)
            yield format_typed_event("content_block_stop", index=index)
        final_fields = {
            "stop_reason": "tool_use" if reply.calls else "end_turn",
            "stop_sequence": None,
        }
        yield format_typed_event("message_delta", delta=final_fields, usage={"output_tokens": 7})
        yield format_typed_event("message_stop")

    def _generate_blocks(self, text_chunks, reply):
        if reply.thought:
            thinking = {"type": "thinking_delta", "thinking": reply.thought}
            signature = {"type": "signature_delta", "signature": SIGNATURE}
            yield {"type": "thinking", "thinking": "", "signature": ""}, [thinking, signature]
        yield (
            {"type": "text", "text": ""},
            ({"type": "text_delta", "text": text} for text in text_chunks),
        )
        for call_index, (name, arguments) in enumerate(reply.calls):
            parts = (encode_arguments(arguments)[:3], encode_arguments(arguments)[3:])
            block = {"type": "tool_use", "id": f"toolu_{call_index}", "name": name, "input": {}}
            yield block, [{"type": "input_json_delta", "partial_json": part} for part in parts]


class Gemini:
    path, content_type = ":streamGenerateContent", "text/event-stream"

    def make_error_body(self, status, message):
        names = {401: "UNAUTHENTICATED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
        name = names.get(status, "UNAVAILABLE" if status >= 500 else "INVALID_ARGUMENT")
        return {"error": {"code": status, "message": message, "status": name}}

    def stream_reply(self, model, text_chunks, reply):
        def format_chunk(parts, **final_fields):
            usage = {"promptTokenCount": 100, "candidatesTokenCount": 7, "totalTokenCount": 107}
            candidate = {"content": {"role": "model", "parts": parts}, "index": 0, **final_fields}
            return format_sse_event(
                {"candidates": [candidate], "usageMetadata": usage, "modelVersion": model}
            )

        if reply.thought:
            yield format_chunk([{"text": reply.thought, "thought": True}])
        for text_chunk in text_chunks:
            yield format_chunk([{"text": text_chunk}])
        calls = [{"functionCall": {"name": name, "args": args}} for name, args in reply.calls]
        if reply.thought:
            calls[0]["thoughtSignature"] = SIGNATURE
        yield format_chunk(calls or [{"text": ""}], finishReason="STOP")


class Ollama:
    path, content_type = "/api/chat", "application/x-ndjson"

    def make_error_body(self, status, message):
        return {"error": message}

    def stream_reply(self, model, text_chunks, reply):
        def format_line(message, **final_fields):
            envelope = {
                "model": model,
                "created_at": "2027-01-01T00:00:00Z",
                "done": bool(final_fields),
            }
            message = {"role": "assistant", "content": ""} | message
            return json.dumps(envelope | {"message": message, **final_fields}) + "\n"

        if reply.thought:
            yield format_line({"thinking": reply.thought})
        for text_chunk in text_chunks:
            yield format_line({"content": text_chunk})
        if reply.calls:
            calls = [{"function": {"name": name, "arguments": args}} for name, args in reply.calls]
            yield format_line({"tool_calls": calls})
        yield format_line({}, done_reason="stop", prompt_eval_count=100, eval_count=7)


def find_by_path(path):
    return next(
        (provider() for provider in (OpenAI, Anthropic, Gemini, Ollama) if provider.path in path),
        None,
    )
