import tomllib
import zipfile
from itertools import chain
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

ROOT = Path(__file__).parent.parent


def test_wheel_contains_the_themes_and_the_stylesheet(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])

    assert set(zipfile.ZipFile(wheel).namelist()) >= {
        "memento_tui/_themes/memento-dark.toml",
        "memento_tui/_themes/memento-light.toml",
        "memento_tui/frontends/tui/app.tcss",
    }


def test_lock_file_pins_every_dependency_within_its_range():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = (ROOT / "requirements.lock").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]

    for text in chain(project["dependencies"], *project["optional-dependencies"].values()):
        requirement = Requirement(text)
        versions = [
            s.version for pin in pins if pin.name == requirement.name for s in pin.specifier
        ]
        assert versions, text
        assert all(version in requirement.specifier for version in versions), text
