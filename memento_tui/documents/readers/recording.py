"""Audio and video. Their text comes from embedded captions, or else from transcription."""

from pathlib import Path

from memento_tui.documents.document import Document, PendingMedia
from memento_tui.errors import wrap_parser_errors
from memento_tui.inference.transcriber import Cue, open_media


def parse_document(data: bytes, name: str) -> Document:
    return Document(name, [], pending=PendingMedia("recording"))


def extract_captions(source: Path | bytes, name: str) -> list[Cue]:
    with wrap_parser_errors(name), open_media(source, name) as media:
        return [
            (float(packet.pts * packet.time_base), text)
            for stream in media.streams.subtitles[:1]
            for packet in media.demux(stream)
            for cue in (packet.decode() if packet.size else ())
            if (text := getattr(cue, "dialogue", b"").decode(errors="replace"))
        ]
