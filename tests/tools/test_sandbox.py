import pytest


async def test_output_contains_stdout_and_final_expression(tool):
    output = await tool("run_python", code="import math\nprint('hi')\nmath.factorial(5)")

    assert output.endswith("hi\n120")


async def test_attached_file_is_read_only(tool, notes):
    read_output = await tool("run_python", [notes], code="open('ferry.txt').read()")
    write_output = await tool("run_python", [notes], code="open('ferry.txt', 'w').write('x')")

    assert "at noon" in read_output
    assert "PermissionError" in write_output
    assert "at noon" in (notes / "ferry.txt").read_text()


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("import socket", "ModuleNotFoundError"),
        ("import os\nos.environ", "not supported"),
        ("while True: pass", "TimeoutError"),
        ("'x' * 2**31", "MemoryError"),
        ("def broken(", "SyntaxError"),
    ],
)
async def test_monty_enforces_sandbox_limits(tool, monkeypatch, code, error):
    monkeypatch.setattr("memento_tui.tools.sandbox.limits.TIMEOUT_SECONDS", 0.3)

    output = await tool("run_python", code=code)

    assert output.startswith("Error:")
    assert error in output
