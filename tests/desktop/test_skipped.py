"""Photos that a correction adds from places that no scan visits."""

import shutil

import pytest

from kintag.desktop.folders import find_folder, include_patterns
from kintag.desktop.forgetting import forget
from kintag.desktop.scanning import scan_folder


def confirmed(desk, name="private/a.jpg"):
    desk.put("kept.jpg", 1)
    file = desk.put(name)
    (desk.root / "cache").mkdir(exist_ok=True)
    (desk.root / "cache/.nomedia").touch()
    desk.index(exclude=["private", "skip*"])
    desk.client.library.confirm(file, ["keepsake"])
    desk.index()
    assert str(file) in desk.found("keepsake")
    return file


@pytest.mark.parametrize("name", ["private/a.jpg", ".hidden/a.jpg", "cache/a.jpg", "skip.jpg"])
def test_it_leaves_the_search_results_when_it_is_deleted(desk, name):
    file = confirmed(desk, name)
    file.unlink()
    desk.index()
    assert str(file) not in desk.found("")


def test_it_leaves_with_its_directory(desk):
    file = confirmed(desk)
    shutil.rmtree(file.parent)
    scan_folder(desk.client, find_folder(desk.client, desk.root))
    assert str(file) not in desk.found("")


@pytest.mark.parametrize("indexed", ["", "other"])
def test_it_comes_back_with_its_file_inside_a_folder_or_outside(desk, indexed):
    file = desk.put("private/a.jpg")
    desk.put("other/kept.jpg", 1)
    desk.index(desk.root / indexed, exclude=["private"])
    desk.client.library.confirm(file, ["keepsake"])
    away = file.rename(file.with_suffix(".away"))
    desk.index(desk.root / indexed)
    assert desk.found("keepsake") == []
    away.rename(file)
    desk.index(desk.root / indexed)
    assert desk.found("keepsake") == [str(file)]
    forget(desk.client, [file])


def test_it_stays_while_its_disk_is_unplugged(desk):
    with desk.second_disk():
        file = confirmed(desk, "disk/private/a.jpg")
    desk.index()
    assert str(file) in desk.found("keepsake")


@pytest.mark.parametrize("deleted", [False, True])
@pytest.mark.parametrize("filed_under_the_folder", [False, True])
def test_it_can_be_forgotten_by_itself(desk, filed_under_the_folder, deleted):
    file = confirmed(desk)
    if filed_under_the_folder:
        move = "UPDATE files SET folder = %s, path = 'private/a.jpg' WHERE photo = %s"
        desk.sql(move, find_folder(desk.client, desk.root).id, desk.photo(file))
    if deleted:
        file.unlink()
    forget(desk.client, [file])
    assert desk.sql("SELECT id FROM photos") == [desk.photo(desk.root / "kept.jpg")]


def test_it_follows_its_folder_and_is_forgotten_with_it(desk):
    confirmed(desk)
    renamed = desk.root.rename(desk.root.with_name("pictures"))
    desk.index(renamed)
    assert str(renamed / "private/a.jpg") in desk.found("keepsake")
    forget(desk.client, [renamed])
    assert desk.sql("SELECT id FROM photos") == []


def test_it_is_listed_once_when_it_is_no_longer_skipped(desk):
    file = confirmed(desk)
    include_patterns(desk.client, find_folder(desk.client, desk.root), ["private"])
    scan_folder(desk.client, find_folder(desk.client, desk.root))
    assert desk.index().tagged == 0
    assert desk.found("").count(str(file)) == 1
