"""Two workers that share only Postgres, the broker and an S3 store."""

import io
import json
import socket
from contextlib import contextmanager
from zipfile import ZipFile

import pytest
from PIL import Image
from s3fs import S3FileSystem

from kintag.client import Request
from kintag.workers.app import create_app, qualified

from ..servers import SeaweedFS, wait_until


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    with SeaweedFS(tmp_path / "seaweedfs") as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        S3FileSystem(skip_instance_cache=True).mkdir("kintag")
        yield "s3://kintag/store"


def picture(colour):
    data = io.BytesIO()
    Image.new("RGB", (64, 64), colour).save(data, "PNG")
    return data.getvalue()


def add_corpus(stack, folder, colours):
    """The photos are gone afterwards, as they would be for a worker on another machine."""
    rows = [{"file": f"{colour}.png", "keywords": [word]} for colour, word in colours.items()]
    for colour in colours:
        (folder / f"{colour}.png").write_bytes(picture(colour))
    (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    added = stack.kintag("corpus", "add", "paint", folder / "rows.jsonl", "--encoder", "colour64")
    assert added.returncode == 0, added.stderr
    for colour in colours:
        (folder / f"{colour}.png").unlink()


@contextmanager
def without(worker, settings):
    """The worker stays alive, with what it has cached, but takes no interactive jobs."""
    with create_app(settings) as app:
        node = {"destination": [f"interactive-{worker.pid}@{socket.gethostname()}"], "reply": True}
        queue = qualified("interactive")
        wait_until(lambda: app.control.cancel_consumer(queue, **node))
        yield
        wait_until(lambda: app.control.add_consumer(queue, **node))


def test_both_workers_get_the_corpus_and_uploads_and_follow_an_update(new_stack, bucket, tmp_path):
    homes = [tmp_path / "one", tmp_path / "two"]
    with new_stack("rabbitmq", workers=0, store_url=bucket) as stack:
        workers = [stack.start_worker(home=home) for home in homes]
        request = Request(corpora=["paint"], top=1)
        versions = set()
        for colours in ({"red": "fire", "blue": "sea"}, {"green": "grass", "yellow": "sun"}):
            add_corpus(stack, tmp_path, colours)
            for other in workers:
                with without(other, stack.settings):
                    jobs = stack.client.submit_many(map(picture, colours), request)
                    results = list(stack.client.results(jobs, ordered=True, timeout=120))
                assert [result.tags[0].word for result in results] == list(colours.values())
                versions |= {result.version for result in results}
        assert len(versions) == 2
        for home in homes:
            assert any((home / "copies").rglob("*.*"))
            assert not (home / "store").exists()
        wait_until(lambda: not stack.client.store.names("uploads"))
        assert stack.kintag("backup", tmp_path / "saved.zip").returncode == 0
        with ZipFile(tmp_path / "saved.zip") as saved:
            assert any(name.startswith("store/") for name in saved.namelist())
