import pytest

from memento_tui import events
from tests.support.documents import make_zip

SECRET = "the password is swordfish"
EXCLUDED_PATHS = [
    "id_rsa",
    "prod.env",
    "config/Secrets.yaml",
    "aws-credentials.csv",
    "tls/server.pem",
    "deploy",
    "node_modules/left-pad/index.js",
    "build/out.txt",
    "debug.log",
    "docs/draft.md",
    "scratch.txt",
]


@pytest.fixture
def project(tmp_path):
    files = dict.fromkeys(EXCLUDED_PATHS, SECRET) | {
        "deploy": f"-----BEGIN OPENSSH PRIVATE KEY-----\n{SECRET}",
        ".gitignore": "build/\n*.log\n!keep.log\n!\n",
        ".git/info/exclude": "scratch.txt",
        "docs/.gitignore": "/draft.md",
        "docs/final.md": "The password policy is strict.",
        "keep.log": "The password was rotated.",
    }
    for name, text in files.items():
        (path := tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    (tmp_path / "project/link.txt").symlink_to(tmp_path / "project/prod.env")
    return tmp_path / "project"


async def test_search_skips_excluded_files_only(tool, project):
    (project / "backup.zip").write_bytes(make_zip({"prod.env": SECRET}))

    output = await tool("search_files", [project], query="password", limit=24)

    assert "swordfish" not in output
    assert "policy is strict" in output
    assert "was rotated" in output


@pytest.mark.parametrize("name", [*EXCLUDED_PATHS, "link.txt"])
async def test_excluded_file_is_read_only_if_attached_by_name(tool, project, name):
    assert "not an attached file" in await tool("read_file", [project], path=name)
    assert "not an attached" in await tool("run_python", [project], code=f"open({name!r}).read()")
    assert SECRET in await tool("read_file", [project, project / name], path=str(project / name))


async def test_subdirectory_inherits_rules_unless_they_ignore_it(tool, project):
    (project / "docs/trace.log").write_text(SECRET)

    assert "swordfish" not in await tool("search_files", [project / "docs"], query="password")
    assert "swordfish" in await tool("search_files", [project / "build"], query="password")


async def test_one_notice_counts_the_skipped_entries(ask, models, project):
    models.planner = ["Done."]

    _, run_events = await ask("Well?", [project])

    assert [event.text for event in run_events if isinstance(event, events.Notice)] == [
        "Skipped 12 files and 3 directories (credential: 6, git-ignored: 4, hidden: 3, "
        "symbolic link: 1, dependency: 1). To read one, attach it by its own name."
    ]
