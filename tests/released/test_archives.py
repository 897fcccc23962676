"""What each release stored, as `make_archive.py` saved it, opens whole."""

import json
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from kintag.client import Item, Request
from kintag.embedded import postgres

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda file: file.name)
def old(request, new_stack, tmp_path_factory):
    """The restored home. Its photos are away, so that only their encodings can answer."""
    saved = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(request.param, saved, filter="data")
    root = saved / "Pictures"
    sql = (saved / "database.sql").read_text("utf-8").replace("/PHOTOS", str(root))
    sql = "DROP SCHEMA public CASCADE; CREATE SCHEMA public;\n" + sql
    # The clock may be behind the one that queued the job.
    sql += "RESET search_path; UPDATE jobs SET due = least(due, now());"
    with new_stack(workers=0, keep_days=36500) as stack:
        psql = [postgres.programs(stack.settings) / "psql", "-Xq", "--set=ON_ERROR_STOP=1"]
        filled = sql.replace(b"/PHOTOS".hex(), bytes(root).hex()).encode()
        subprocess.run([*psql, stack.settings.database_url], input=filled, check=True)
        shutil.copytree(saved / "store", stack.settings.store)
        assert stack.kintag("migrate").returncode == 0
        answers = json.loads((saved / "answers.json").read_text())
        assert stack.client.result(answers["queued"]).status == "queued"
        stack.start_worker()
        stack.client.library.wait_for_retagging(120)
        yield SimpleNamespace(client=stack.client, kintag=stack.kintag, root=root, **answers)


def words(answer):
    return {tag.word for tag in answer.tags}


def test_search_finds_the_photos_by_their_tags(old):
    for word, name in {"cat": "a", "Chelsea": "a", "coffee": "b", "launch tower": "c"}.items():
        hits = old.client.library.search(word, by="keywords").hits
        assert [hit.source for hit in hits] == [f"{old.root}/{name}.jpg"]


def test_corrections_and_word_lists_hold(old):
    library = old.client.library
    cat, cup = (library.photo(old.root / name) for name in ("a.jpg", "b.jpg"))
    assert (list(cat.confirmed), list(cup.rejected_words)) == (["Chelsea"], ["spoon"])
    assert list(map(list, library.words())) == [["launch tower"], ["saucer"]]
    assert words(cup) & {"cup", "spoon", "saucer"} == {"cup"}


def test_why_answers_from_the_stored_encodings(old):
    tags = json.loads(old.kintag("why", old.root / "c.jpg", "--json").stdout)["tags"]
    assert "rocket" in {tag["word"] for tag in tags if tag["neighbours"]}


@pytest.mark.parametrize("method", ["kin", "sbia"])
def test_the_corpus_tags_a_vector_without_being_built_again(old, method):
    job = old.client.submit(Item(features=[9, 0, 0]), Request(method, ["things"], top=2))
    assert words(old.client.wait(job, 120)) == {"desk", "lamp"}
    assert old.corpus.items() <= old.client.corpora.details("things").items()
    assert len(old.client.store.names("corpora")) == 1


def test_the_finished_job_and_its_event_read_back(old):
    assert old.result.items() <= old.client.result(old.result["job"]).full_record().items()
    assert old.event.items() <= next(old.client.events(old.event["id"] - 1)).full_record().items()


def test_the_queued_job_runs(old):
    assert words(old.client.wait(old.queued, 120)) == {"snow", "ski"}


def test_the_sidecars_are_read_as_kintag_s_own(old):
    shutil.copytree(old.root.with_name("photos"), old.root, copy_function=shutil.copy)
    assert old.kintag("index", old.root, "--no-write-xmp").returncode == 0
    photos = list(old.client.library.export())
    assert [file.keywords for photo in photos for file in photo.files] == [[], [], []]
    assert old.kintag("sidecars", "remove", old.root).stdout == "Sidecars: 3 cleared, 0 failed.\n"
    assert not list(old.root.glob("*.xmp"))
