import pytest

from memento_tui.memory.transfer.redaction import redact_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Read /home/me/my notes/tax 2024.pdf first", "Read <path> first"),
        (r"Open C:\Users\me\a.txt and ~/b.md", "Open <path> and <path>"),
        ("Ask me@example.org", "Ask <email>"),
        ("Use sk-abcdefghij0123 or password: hunter2", "Use <secret> or <secret>"),
        (
            "See https://me:pw@example.org/a?token=abc",
            "See https://<secret>@example.org/a?<secret>",
        ),
        ("Is 1/2 km/h at https://example.org/a/b true and/or false?", None),
    ],
)
def test_redaction_masks_paths_emails_and_secrets(text, expected):
    assert redact_text(text) == (expected or text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "https://example.org/hooks/T0A1B2C3D/xYzAbCdEfGhIjKlMnOpQrStU",
            "https://example.org/hooks/<secret>/<secret>",
        ),
        (
            "Open https://example.org/reset/abcd1234efgh.",
            "Open https://example.org/reset/<secret>.",
        ),
        ("the API key is abcd1234efgh.", "the <secret>."),
        ("Pay with 4111 1111 1111 1111 or 378282246310005", "Pay with <card> or <card>"),
        ("To DE89 3704 0044 0532 0130 00 or GB82WEST12345698765432", "To <iban> or <iban>"),
        (
            r"Read notes/divorce/plan.md, notes\tax\2024, and will.docx",
            "Read <path>, <path>, and <path>",
        ),
        ("The key is https://docs.python.org/3/library/os.html", None),
        ("Compare TCP/IP in Node.js for 2019 2020 2021 2022 on 01/02/2024", None),
    ],
)
def test_redaction_masks_tokens_account_numbers_and_relative_paths(text, expected):
    assert redact_text(text) == (expected or text)
