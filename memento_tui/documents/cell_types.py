"""Converts a column of text cells to numbers or ISO dates. Ambiguous values raise ToolFailure."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Any

from memento_tui.documents.readers.sheets import format_cell
from memento_tui.errors import ToolFailure
from memento_tui.util.text import strip_control_characters

_MISSING_VALUES = frozenset(("", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null"))
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?")
_AMOUNT = re.compile(
    r"(?P<open>[-−(+]?)(?P<before>[$£€¥₹]?) ?(?P<minus>-?)(?P<digits>\d[\d.,' ]*?|\.\d+)"
    r"(?P<exponent>[eE][-+]?\d{1,2})?(?P<close>[-)]?)"
    r"(?: ?(?P<after>[%$£€¥₹])| (?P<unit>[^\d\s]{1,5}))?"
)
_DIGIT_PATTERNS = {
    mark: re.compile(
        rf"(?:0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}(?:[{group_separator}' ]\d{{3}})+|)(?:[{mark}]\d+)?"
    )
    for mark, group_separator in (".,", ",.")
}
_NUMERIC_DATE = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4})")
_DATE_FORMATS = ("%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%Y")


def is_missing(cell: object) -> bool:
    return isinstance(cell, str) and cell.strip().lower() in _MISSING_VALUES


def is_number(cell: object) -> bool:
    return not isinstance(cell, str) or any(_parse_amount(cell, mark) for mark in ".,")


def detect_decimal_mark(sample: Iterable[object]) -> str | None:
    """Return the decimal mark that all unambiguous cells use, or None if there is no such mark."""
    marks: set[str] = set()
    for cell in sample:
        if isinstance(cell, str) and ("," in cell or "." in cell):
            valid_marks = [mark for mark in ".," if _parse_amount(cell, mark)]
            marks.update(valid_marks if len(valid_marks) == 1 else ())
    return marks.pop() if len(marks) == 1 else None


def convert_column(
    column_name: str,
    column: Sequence[Any],
    row_numbers: Sequence[int],
    decimal: str | None,
    dates: str | None,
    notes: list[str],
) -> list[Any]:
    """Return the converted cells. Remarks on units and unparsed text are appended to `notes`."""
    texts = [text for cell in column if isinstance(cell, str) and (text := cell.strip())]
    distinct_texts = list(dict.fromkeys(text for text in texts if not is_missing(text)))
    numeric_cell_count = sum(isinstance(cell, int | float) for cell in column)
    parsed_values = _parse_numbers(
        column_name, distinct_texts, numeric_cell_count, decimal, notes
    ) or _parse_dates(column_name, distinct_texts, dates)
    if (parsed_values or numeric_cell_count) and (
        unparsed_text := next((t for t in distinct_texts if t not in parsed_values), None)
    ):
        row_number = next(
            n
            for n, cell in zip(row_numbers, column, strict=True)
            if str(cell).strip() == unparsed_text
        )
        notes.append(
            f"Column {column_name!r} also holds text, "
            f"such as {unparsed_text[:40]!r} in row {row_number}."
        )

    def convert_cell(cell: Any) -> Any:
        if isinstance(cell, float):
            return int(cell) if cell.is_integer() else cell
        if not isinstance(cell, str):
            return cell if isinstance(cell, int) else format_cell(cell)
        if (text := cell.strip()) in parsed_values:
            return parsed_values[text]
        is_null = not text or ((parsed_values or numeric_cell_count) and is_missing(text))
        return (
            None
            if is_null
            else unicodedata.normalize("NFC", strip_control_characters(text).replace("\xa0", " "))
        )

    return [convert_cell(cell) for cell in column]


def _parse_numbers(
    column_name: str,
    texts: list[str],
    numeric_cell_count: int,
    decimal: str | None,
    notes: list[str],
) -> dict[str, Any]:
    """Map each text to its number. Return {} unless the column is mostly numeric, in one unit."""
    if decimal != "," and all(map(_PLAIN_NUMBER.fullmatch, texts)):
        return {text: _parse_number(text) for text in texts}
    sample = texts[:200]
    # A column that contains an identifier, such as a code with a leading zero, is not numeric.
    if 2 * (sum(map(is_number, sample)) + numeric_cell_count) <= len(sample) or any(
        map(_is_identifier, texts)
    ):
        return {}
    point_amounts, comma_amounts = (
        {t: amount for t in texts if (amount := _parse_amount(t, mark))} for mark in ".,"
    )
    if len(point_amounts) != len(comma_amounts):
        amounts = max(point_amounts, comma_amounts, key=len)
    elif point_amounts == comma_amounts or decimal:
        amounts = comma_amounts if decimal == "," else point_amounts
    else:
        ambiguous_text = next(
            text for text in texts if point_amounts.get(text) != comma_amounts.get(text)
        )
        raise ToolFailure(
            f"In column {column_name!r}, {ambiguous_text!r} can be read in two ways. "
            "Pass decimal='.' or decimal=',' to say which is the decimal mark."
        )
    units = {unit for _, unit in amounts.values() if unit}
    if len(units) > 1:
        notes.append(f"Column {column_name!r} mixes units, so it was left as text.")
        return {}
    notes += [f"Column {column_name!r} is in {unit}." for unit in units]
    return {text: number for text, (number, _) in amounts.items()}


def _is_identifier(text: str) -> bool:
    return text.isdigit() and len(text) > 1 and (text[0] == "0" or len(text) > 15)


def _parse_amount(text: str, mark: str) -> tuple[float, str] | None:
    match = _AMOUNT.fullmatch(unicodedata.normalize("NFKC", text.strip()))
    if not match or not _DIGIT_PATTERNS[mark].fullmatch(match["digits"]):
        return None
    digits = re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(",", ".")
    negative_sign = (match["open"] + match["minus"] + match["close"]).strip("+")
    number = _parse_number(("-" if negative_sign else "") + digits + (match["exponent"] or ""))
    return number, match["before"] + (match["after"] or match["unit"] or "")


def _parse_number(digits: str) -> float:
    number = float(digits)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _parse_dates(column_name: str, texts: list[str], order: str | None) -> dict[str, str]:
    if not texts or not re.search(r"\d{4}", texts[0]):
        return {}
    matches = [match for text in texts if (match := _NUMERIC_DATE.fullmatch(text))]
    if len(matches) < len(texts):
        return next(
            filter(
                None,
                (_parse_dates_with_format(texts, date_format) for date_format in _DATE_FORMATS),
            ),
            {},
        )
    separator = matches[0][2]
    formats = {"dmy": f"%d{separator}%m{separator}%Y", "mdy": f"%m{separator}%d{separator}%Y"}
    day_first, month_first = (
        _parse_dates_with_format(texts, date_format) for date_format in formats.values()
    )
    if order in formats:
        return day_first if order == "dmy" else month_first
    if day_first and month_first and day_first != month_first and separator != ".":
        raise ToolFailure(
            f"In column {column_name!r}, dates such as {texts[0]!r} can be read in two ways. Pass "
            "dates='dmy' or dates='mdy'."
        )
    return day_first or month_first


def _parse_dates_with_format(texts: list[str], date_format: str) -> dict[str, str]:
    try:
        return {text: date.isoformat(datetime.strptime(text, date_format)) for text in texts}  # noqa: DTZ007
    except ValueError:
        return {}
