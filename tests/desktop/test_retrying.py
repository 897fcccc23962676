"""A watch gives files that failed for a passing reason another try."""

import shutil

import pytest

from kintag.desktop.indexing import open_folders
from kintag.desktop.progress import indexing_status

FAIL = """
    UPDATE jobs SET state = 'failed', result = '{"error": "the download failed"}', finished = now()
    WHERE task = 'index' AND state = 'queued' RETURNING id
"""
QUEUED = "SELECT id FROM jobs WHERE task = 'index' AND state = 'queued'"


@pytest.fixture
def scan_often(desk, wait_until, monkeypatch):
    """Returns after three more scans."""

    def scanned():
        return indexing_status(desk.client).folders[0].scanned

    def scan():
        monkeypatch.setattr("kintag.desktop.watching._WHEN_TOLD", (0, 0))
        for _ in range(3):
            before = scanned()
            wait_until(lambda before=before: scanned() != before)

    return scan


def test_a_file_is_read_once_it_can_be_opened_again(desk, wait_until, scan_often, tmp_path):
    share = tmp_path / "share"
    share.mkdir()
    link = desk.root / "a.jpg"
    link.symlink_to(shutil.copy(desk.pictures[0], share))
    open_folders(desk.client, [desk.root])
    desk.client.pause()
    with desk.watching():
        wait_until(lambda: desk.sql(QUEUED))
        away = share.rename(tmp_path / "away")
        desk.client.resume()
        wait_until(lambda: desk.results(link))
        away.rename(share)
        scan_often()
        wait_until(lambda: desk.photo(link), 20)


def test_a_file_that_stays_unreadable_fails_once(desk, wait_until, scan_often):
    desk.index()
    link = desk.root / "a.jpg"
    with desk.watching():
        scan_often()
        link.symlink_to("nothing")
        wait_until(lambda: desk.results(link))
        scan_often()
    assert len(desk.results(link)) == 1 and not desk.sql(QUEUED)


def test_a_job_that_fails_again_is_renewed_only_after_a_pause(desk, wait_until, scan_often):
    desk.index()
    desk.client.pause()
    with desk.watching():
        scan_often()
        desk.put("a.jpg")
        wait_until(lambda: desk.sql(FAIL))
        wait_until(lambda: desk.sql(FAIL), 20)
        scan_often()
    assert not desk.sql(QUEUED)


def test_a_job_that_the_user_cancelled_is_not_renewed(desk, wait_until, scan_often):
    desk.index()
    desk.client.pause()
    with desk.watching():
        scan_often()
        desk.put("a.jpg")
        desk.client.cancel(wait_until(lambda: desk.sql(QUEUED)))
        scan_often()
    assert not desk.sql(QUEUED)
