"""Loads the built-in themes and the user's themes."""

import tomllib
from pathlib import Path

from textual.color import Color
from textual.theme import Theme

from memento_tui import paths
from memento_tui.util.text import to_single_line

_PACKAGE_DIRECTORY = Path(__file__).parents[2]


def load_themes() -> tuple[list[Theme], list[str]]:
    """Return the valid themes, and a warning for each invalid theme file."""
    # The directory is inside the package in a wheel, and next to it in a checkout.
    builtin_directory = _PACKAGE_DIRECTORY / "_themes"
    if not builtin_directory.is_dir():
        builtin_directory = _PACKAGE_DIRECTORY.parent / "themes"
    themes, warnings = [_read_theme(file) for file in sorted(builtin_directory.glob("*.toml"))], []
    for file in sorted(paths.get_themes_directory().glob("*.toml")):
        try:
            themes.append(_validate_theme(_read_theme(file)))
        except Exception as error:  # Textual raises several types for an invalid colour.
            warnings.append(to_single_line(f"The theme {file} is skipped: {error}", 300))
    return themes, warnings


def _read_theme(file: Path) -> Theme:
    fields = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    fields["name"] = to_single_line(file.stem)
    return Theme(**fields)


def _validate_theme(theme: Theme) -> Theme:
    """Raise now for an invalid value, which would crash the app when the theme is selected."""
    for colour in theme.variables.values():
        Color.parse(colour)
    theme.to_color_system().generate()
    return theme
