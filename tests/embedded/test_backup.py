import json
import shutil
from zipfile import ZipFile

import pytest

from kintag.embedded.services import services

from ..stacks import CommandLine, settings_in


@pytest.fixture(scope="module")
def backup(tmp_path_factory, used_home, tags_rows):
    """A backup of a home in use, and the events that it holds."""
    file = tmp_path_factory.mktemp("backup") / "saved.zip"
    kintag = CommandLine(settings_in(shutil.copytree(used_home, file.with_name("home"))))
    with services(kintag.settings):
        tags_rows(kintag)
        saved = kintag("backup", file)
        assert saved.returncode == 0, saved.stderr
        return file, kintag("events", "--json", "--after", 0).stdout


@pytest.mark.parametrize("database", ["embedded", "external"])
def test_a_restored_backup_has_the_same_events_and_goes_on_tagging(
    backup, tmp_path, external_postgres, tags_rows, database
):
    file, events = backup
    url = external_postgres.new_database(migrated=False) if database == "external" else ""
    kintag = CommandLine(settings_in(tmp_path / "new", database_url=url))
    restored = kintag("restore", file)
    assert restored.returncode == 0, restored.stderr
    assert json.loads(kintag("status", "--json").stdout)["workers"] == 0
    tags_rows(kintag)
    now = kintag("events", "--json", "--after", 0).stdout
    assert now.startswith(events)
    assert len({json.loads(line)["id"] for line in now.splitlines()}) == 16
    assert kintag("backup", tmp_path / "again.zip").returncode == 0
    with ZipFile(file) as first, ZipFile(tmp_path / "again.zip") as second:
        assert sorted(first.namelist()) == sorted(second.namelist())


def test_a_backup_is_private(backup):
    assert backup[0].stat().st_mode & 0o777 == 0o600


def test_nothing_is_overwritten(backup, own):
    before = backup[0].read_bytes()
    for command, cause in (("restore", "in use already"), ("backup", "exists already")):
        done = own(command, backup[0])
        assert done.returncode == 2
        assert cause in done.stderr
    assert backup[0].read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"PGDMP", b"PGDMQ"),
    ],
    ids=["empty", "cut off", "changed"],
)
def test_a_damaged_backup_is_refused_before_anything_is_made(backup, tmp_path, damage):
    (tmp_path / "bad.zip").write_bytes(damage(backup[0].read_bytes()))
    done = CommandLine(settings_in(tmp_path / "new"))("restore", tmp_path / "bad.zip")
    assert done.returncode == 2
    assert "damaged" in done.stderr
    assert not any((tmp_path / "new").iterdir())


def test_a_backup_in_a_newer_format_is_refused(tmp_path):
    with ZipFile(tmp_path / "newer.zip", "w") as archive:
        archive.writestr("kintag.json", '{"format": 2}')
    done = CommandLine(settings_in(tmp_path / "new"))("restore", tmp_path / "newer.zip")
    assert done.returncode == 2
    assert "newer kintag" in done.stderr
