import shutil
import subprocess

import pytest

from memento_tui import MementoError
from memento_tui.documents.tables import read_table
from tests.support.documents import make_xlsx, make_zip

EXPECTED_ROWS = [
    {"port": "Oslo", "day": "2024-01-15", "fee": 1250.5},
    {"port": "Lima", "day": "2024-02-03", "fee": -80},
]
CSV_VARIANTS = [
    "port,day,fee\nOslo,2024-01-15,1250.5\nLima,2024-02-03,-80",
    "Fees\n\nport;day;fee;\r\nOslo;15.01.2024;1.250,5;\r\n;;;\r\nLima;03.02.2024;−80;\r\n",
    'port, day, fee\nOslo, 1/15/2024, "$1,250.50"\nLima, 2/3/2024, ($80)\nTotal,,1170.5',
    "sep=\t\nport\tday\tfee\nOslo\t15 Jan 2024\t1\u00a0250,5\nLima\t3 Feb 2024\t80-\n",
]
requires_bubblewrap = pytest.mark.skipif(
    not shutil.which("bwrap")
    or subprocess.run(["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"]).returncode != 0,
    reason="bubblewrap does not work here",
)


@pytest.fixture
def write_csv(tmp_path):
    def write_text(text):
        (path := tmp_path / "fees.csv").write_text(text, encoding="utf-8-sig")
        return path

    return write_text


@pytest.mark.parametrize("text", CSV_VARIANTS)
def test_csv_variants_parse_to_same_rows(write_csv, text):
    assert read_table(write_csv(text)).rows == EXPECTED_ROWS


@pytest.mark.parametrize(
    ("cell", "option", "expected"),
    [("1,250", {"decimal": "."}, 1250), ("01/02/2024", {"dates": "dmy"}, "2024-02-01")],
)
def test_ambiguous_cell_requires_option(write_csv, cell, option, expected):
    path = write_csv(f"port;value\nOslo;{cell}\n")

    with pytest.raises(MementoError, match=f"{cell}.*two ways"):
        read_table(path)
    assert read_table(path, **option).rows[0]["value"] == expected


def test_identifiers_stay_text_and_unparsed_cell_is_reported(write_csv):
    table = read_table(write_csv("zip,fee\n0150,1\n5003,about 2\n7010,3\n9008,n/a\n"))

    assert [(row["zip"], row["fee"]) for row in table.rows] == [
        ("0150", 1), ("5003", "about 2"), ("7010", 3), ("9008", None)
    ]  # fmt: skip
    assert "'about 2' in row 3" in table.notes[0]


def test_table_in_archive_is_selected_by_member_name(tmp_path):
    members = {"readme.txt": "Fees", "a.csv": "n,m\n1,2\n", "b.csv": CSV_VARIANTS[0]}
    (path := tmp_path / "fees.zip").write_bytes(make_zip(members))

    assert read_table(path, "b.csv").rows == EXPECTED_ROWS


async def test_read_table_returns_all_rows_to_sandboxed_code(tool, tmp_path):
    rows = [["n"], *([n] for n in range(1, 20_001))]
    (path := tmp_path / "big.xlsx").write_bytes(make_xlsx(Cover=[["x"]], Data=rows))
    code = "sum(row['n'] for row in read_table('big.xlsx', sheet='data'))"

    assert (await tool("run_python", [path], code=code)).endswith("200010000")


@requires_bubblewrap
async def test_pandas_reads_attached_tables(tool, notes):
    (notes / "a.xlsx").write_bytes(make_xlsx(Data=[["n"], [3], [4]]))
    code = "import pandas as pd\npd.read_excel('a.xlsx').n.sum() * len(read_table('a.xlsx'))"

    assert (await tool("run_python", [notes], code=code)).endswith("\n14")


@requires_bubblewrap
@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("import urllib.request as r; r.urlopen('{url}')", "URLError"),
        ("import os; os.environ['MEMENTO_HOME']", "KeyError"),
        ("open('ferry.txt', 'a')", "Read-only"),
        ("open('new.txt', 'w')", "Read-only"),
        ("numpy.ones(2**27)", "MemoryError"),
        pytest.param("while True: pass", "limit of 3 s", marks=pytest.mark.slow),
    ],
)
async def test_bubblewrap_enforces_sandbox_limits(tool, site, notes, monkeypatch, code, error):
    monkeypatch.setattr(
        "memento_tui.tools.sandbox.limits.TIMEOUT_SECONDS", 3 if "while" in code else 60
    )

    output = await tool("run_python", [notes], code=f"import numpy\n{code.format(url=site.url)}")

    assert output.startswith("Error:")
    assert error in output
    assert not site.requested_paths


def test_utf8_with_emoji_is_detected(write_csv):
    rows = read_table(write_csv("name,city\nBoda 👩‍🔬 ✅,Köln\n")).rows

    assert rows == [{"name": "Boda 👩‍🔬 ✅", "city": "Köln"}]
