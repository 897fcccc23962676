import pytest

from kintag.errors import UsageError
from kintag.settings import Settings


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("KINTAG_HOME", str(tmp_path))
    return tmp_path / "kintag.toml"


def test_a_variable_wins_over_the_file_and_the_file_over_the_default(file, monkeypatch):
    file.write_text('port = 9000\r\ncores = 3\r\nbroker_url = "valkey://127.0.0.1"', "utf-8-sig")
    monkeypatch.setenv("KINTAG_PORT", "9001")
    settings = Settings.load()
    assert (settings.port, settings.cores, settings.broker) == (9001, 3, "redis://127.0.0.1")


def test_a_child_process_gets_the_same_settings(file, monkeypatch):
    settings = Settings(home=file.parent, token="a b", keep_days=0.5, niceness=0)
    for name, value in settings.environment().items():
        monkeypatch.setenv(name, value)
    assert Settings.load() == settings


def test_a_relative_folder_is_found_from_where_it_was_given(file, monkeypatch):
    file.write_text("cache = 'downloads'")
    monkeypatch.delenv("KINTAG_CACHE", raising=False)
    monkeypatch.setenv("KINTAG_STORE_URL", "files")
    monkeypatch.chdir(file.parent.parent)
    settings = Settings.load()
    assert settings.cache == file.parent / "downloads"
    assert settings.store == str(file.parent.parent / "files")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("port = ", "not valid TOML"),
        ("prot = 1", "unknown setting 'prot'"),
        ("port = 'high'", "port can't be 'high'"),
        ("port = 70000", "1 to 65535"),
        ("cores = 0", "cores can't be 0"),
        ("keep_days = nan", "keep_days can't be nan"),
        ("home = '/elsewhere'", "KINTAG_HOME"),
        ("database_url = 'sqlite:///kintag.db'", "postgresql://"),
        ("broker_url = 'localhost:6379'", "amqp://"),
        ("broker_url = 'amqp://kintag:pass/word@127.0.0.1//'", "%2F"),
    ],
)
def test_a_wrong_setting_is_named(file, text, cause):
    file.write_text(text)
    with pytest.raises(UsageError, match=cause):
        Settings.load()
