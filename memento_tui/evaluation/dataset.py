"""Reads questions with their answers: DeepResearcher, GAIA, SimpleQA, HLE or a plain table."""

import base64
import mimetypes
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memento_tui.errors import UsageError, describe_cause
from memento_tui.util.row_reader import InvalidRow, read_rows
from memento_tui.util.text import strip_control_characters, to_single_line

_QUESTION_COLUMNS = ("question", "problem")
_ANSWER_COLUMNS = ("answer", "answers", "ground_truth", "final answer")
_DATA_SET_COLUMNS = ("data_source", "level", "category")
_ANSWER_SEPARATOR = "<|answer_split|>"
_IMAGE_DATA_URL = re.compile(r"data:(image/[\w.+-]+);base64,")


@dataclass(frozen=True, kw_only=True)
class Question:
    number: int
    text: str
    ground_truths: tuple[str, ...]
    data_set: str
    attachment: Path | str = ""
    """A file, or an image as a data URL."""

    def copy_attachments(self, directory: Path) -> list[Path]:
        """Write the attachment, if any, under `directory`, and return the resulting paths.

        Files in a model hub's cache are symlinks to blobs, which have no usable file name.
        """
        if not (attachment := self.attachment):
            return []
        (directory := directory / str(self.number)).mkdir(parents=True, exist_ok=True)
        if isinstance(attachment, Path):
            if not (path := directory / attachment.name).exists():
                shutil.copyfile(attachment, path)
        else:
            mime_type, _, data = attachment.removeprefix("data:").partition(";base64,")
            path = directory / f"picture{mimetypes.guess_extension(mime_type) or '.png'}"
            if not path.exists():
                path.write_bytes(base64.b64decode(data))
        return [path]


def read_questions(path: Path) -> list[Question]:
    questions: list[Question] = []
    is_parquet = path.suffix.lower() == ".parquet" and path.is_file()
    for row_number, row in (
        _read_parquet_rows(path)
        if is_parquet
        else read_rows(path, (_QUESTION_COLUMNS, _ANSWER_COLUMNS))
    ):
        try:
            questions.append(_parse_question(len(questions) + 1, row, path))
        except ValueError as error:
            position = f"{'row' if is_parquet else 'line'} {row_number}"
            raise UsageError(f"{path}, {position}: {error}. Fix the file.") from None
    if not questions:
        raise UsageError(f"{path} contains no questions. Choose another file.")
    if all(question.ground_truths == ("?",) for question in questions):
        raise UsageError(f"The answers in {path} are withheld. Use the validation split.")
    return questions


def _parse_question(number: int, row: object, path: Path) -> Question:
    if not isinstance(row, dict):
        raise ValueError(row.cause if isinstance(row, InvalidRow) else "it is not a JSON object")
    fields = {key.strip().lower(): value for key, value in row.items() if value not in (None, "")}
    text, answer = (_get_field(fields, names) for names in (_QUESTION_COLUMNS, _ANSWER_COLUMNS))
    answers = answer if isinstance(answer, list) else str(answer).split(_ANSWER_SEPARATOR)
    ground_truths = tuple(filter(None, (to_single_line(str(value)) for value in answers)))
    if not (text := strip_control_characters(str(text)).strip()) or not ground_truths:
        raise ValueError(f"it has no {'answer' if text else 'question'}")
    data_set = to_single_line(str(_get_field(fields, _DATA_SET_COLUMNS) or path.stem), 40)
    return Question(
        number=number,
        text=text,
        ground_truths=ground_truths,
        data_set=f"level {data_set}" if data_set.isdigit() else data_set,
        attachment=_parse_attachment(fields, path.parent),
    )


def _get_field(fields: dict[str, Any], aliases: tuple[str, ...]) -> Any:
    return next((fields[name] for name in aliases if name in fields), "")


def _parse_attachment(fields: dict[str, Any], directory: Path) -> Path | str:
    if name := str(fields.get("file_name", "")):
        # `file_name` is untrusted, so reject path traversal and hidden files.
        if Path(name).name != name or name.startswith(".") or not (directory / name).is_file():
            raise ValueError(
                f"its file {to_single_line(name, 80)!r} is not in the dataset's directory"
            )
        return directory / name
    if (image_url := str(fields.get("image", ""))) and not _IMAGE_DATA_URL.match(image_url):
        raise ValueError("its image is not a data URL")
    return image_url


def _read_parquet_rows(path: Path) -> Iterator[tuple[int, object]]:
    from arro3.io import read_parquet

    known_columns = {*_QUESTION_COLUMNS, *_ANSWER_COLUMNS, *_DATA_SET_COLUMNS, "file_name", "image"}
    rows: list[dict[str, Any]] = []
    # Check the footer first, because arro3 prints a Rust panic to stderr for a truncated file.
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 4, 4))
        if file.read() != b"PAR1":
            raise _make_parquet_error(path, "the PAR1 footer is missing")
    try:
        for batch in read_parquet(str(path)):
            names = [name for name in batch.column_names if name.lower() in known_columns]
            columns = (batch.column(name).to_pylist() for name in names)
            rows += (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A Rust panic does not derive from Exception.
        raise _make_parquet_error(path, describe_cause(error)) from error
    return enumerate(rows, 1)


def _make_parquet_error(path: Path, cause: str) -> UsageError:
    return UsageError(f"{path} is not a valid Parquet file ({cause}). Download it again.")
