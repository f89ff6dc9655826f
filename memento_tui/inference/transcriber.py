"""Speech to text with Whisper. Runs in the inference worker."""

import functools
import io
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from memento_tui.errors import ToolFailure, wrap_parser_errors
from memento_tui.events import Emit, Progress
from memento_tui.inference.download import get_model_directory

MAX_HOURS = 12

Cue = tuple[float, str]
"""A start time in seconds, and the text from then on."""

_SAMPLE_RATE = 16_000
_WINDOW_SAMPLES = 30 * _SAMPLE_RATE
# Whisper hallucinates words for silence, so a window below this amplitude is skipped.
_SILENCE_THRESHOLD = 0.003


def open_media(source: Path | bytes, name: str) -> Any:
    try:
        import av
    except ImportError:
        raise ToolFailure(
            f"{name} is a recording. To transcribe it, install Memento with its audio extra: "
            'pip install ".[audio]"'
        ) from None
    # Playlist formats are excluded, because they can refer to other files and URLs.
    formats = "wav,mp3,aac,flac,ogg,asf,aiff,mov,matroska,avi"
    file = str(source) if isinstance(source, Path) else io.BytesIO(source)
    return av.open(file, options={"format_whitelist": formats})


def transcribe_audio(report: Emit, source: Path | bytes, name: str, model_id: str) -> list[Cue]:
    cues: list[Cue] = []
    with open_media(source, name) as media:
        if not media.streams.audio:
            raise ToolFailure(f"{name} has neither audio nor captions.")
        duration_seconds = (media.duration or 0) // 10**6
        if duration_seconds > MAX_HOURS * 3600:
            raise ToolFailure(f"{name} is longer than {MAX_HOURS} hours. Split it.")
        processor, model = _load_model(get_model_directory(model_id, report))
        with wrap_parser_errors(name):
            for start_seconds, window_cues in _transcribe_windows(media, processor, model):
                report(Progress(f"Transcribing {name}", int(start_seconds), duration_seconds))
                cues += window_cues
    return cues


@functools.cache
def _load_model(directory: str) -> tuple[Any, Any]:
    from transformers import AutoModelForSpeechSeq2Seq, AutoProcessor

    load_processor: Any = AutoProcessor.from_pretrained
    return load_processor(directory), AutoModelForSpeechSeq2Seq.from_pretrained(directory)


def _transcribe_windows(
    media: Any, processor: Any, model: Any
) -> Iterator[tuple[float, list[Cue]]]:
    """Decode 30 seconds at a time, so that memory does not grow with the recording's length."""
    import av
    import numpy as np

    resampler = av.AudioResampler("flt", "mono", _SAMPLE_RATE, frame_size=_SAMPLE_RATE)
    # A final None flushes the resampler, and then the buffered samples.
    raw_frames = chain(media.decode(audio=0), [None])
    frames = (frame for raw_frame in raw_frames for frame in resampler.resample(raw_frame))
    samples, start_seconds = np.zeros(0, np.float32), 0.0
    for frame in chain(frames, [None]):
        if frame is not None:
            samples = np.concatenate([samples, frame.to_ndarray()[0]])
        while len(samples) >= (1 if frame is None else _WINDOW_SAMPLES + 1):
            yield start_seconds, []
            cues = _transcribe_window(samples[:_WINDOW_SAMPLES], processor, model)
            # The last cue can be truncated, so the next window starts with it.
            repeats_last_cue = len(samples) > _WINDOW_SAMPLES and len(cues) > 1 and cues[-1][0] > 5
            consumed = int(cues.pop()[0] * _SAMPLE_RATE) if repeats_last_cue else _WINDOW_SAMPLES
            yield start_seconds, [(start_seconds + offset, text) for offset, text in cues]
            samples, start_seconds = samples[consumed:], start_seconds + consumed / _SAMPLE_RATE


def _transcribe_window(samples: Any, processor: Any, model: Any) -> list[Cue]:
    if abs(samples).max() < _SILENCE_THRESHOLD:
        return []
    features = processor(samples, sampling_rate=_SAMPLE_RATE, return_tensors="pt").input_features
    (segments,) = model.generate(features, return_timestamps=True, return_segments=True)["segments"]
    return [
        (float(segment["start"]), processor.decode(segment["tokens"], skip_special_tokens=True))
        for segment in segments
        if segment["start"] * _SAMPLE_RATE < len(samples)
    ]
