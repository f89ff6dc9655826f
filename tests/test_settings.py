import pytest

from memento_tui import MementoError, Settings


@pytest.fixture
def write_settings(home):
    home.mkdir()
    return (home / "settings.toml").write_text


def test_precedence_is_flags_then_environment_then_file(write_settings, monkeypatch):
    write_settings('planner = "file/p"\nexecutor = "file/e"\nk = 2')
    monkeypatch.setenv("MEMENTO_MODEL", "env/both")

    settings = Settings.load(executor="flag/e")

    assert (settings.planner, settings.executor, settings.k) == ("env/both", "flag/e", 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model = ", "Cannot read .*settings.toml"),
        ('modle = "a/b"', "Did you mean 'model'"),
        ('k = "four"', "whole number from 0 to 32"),
        ('web = "no"', "true or false"),
        ('api_base = "localhost:8080"', "starts with http"),
    ],
)
def test_invalid_file_error_names_the_cause(write_settings, text, message):
    write_settings(text)

    with pytest.raises(MementoError, match=message):
        Settings.load()


def test_model_command_can_have_a_key(write_settings):
    write_settings('[keys]\nmodel = "f9"')

    assert Settings.load().keys == {"model": "f9"}
