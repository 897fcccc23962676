import json
import os
import signal
from contextlib import suppress

import psutil
import pytest

from kintag.client import Client, Request
from kintag.embedded.services import services
from kintag.embedded.supervisor import MAX_LOG_BYTES, log_path

from ..stacks import CommandLine, settings_in
from .processes import alive, family, service


def status(kintag):
    done = kintag("status", "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_all_has_stopped_when_the_block_ends(own, wait_until):
    before = family(os.getpid())
    with services(own.settings), Client(own.settings) as client:
        wait_until(lambda: client.status().workers)
        started = [each for each in family(os.getpid()) if each not in before]
        assert not [each for each in started if each.net_connections("inet")]
        assert own.settings.sockets.stat().st_mode & 0o777 == 0o700
    assert not own.settings.sockets.exists()
    assert len(started) > 10
    wait_until(lambda: not alive(started))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_an_interrupted_command(own, manifest, wait_until, how):
    many = manifest.with_name("many.jsonl")
    many.write_text(manifest.read_text() * 1000)
    # It blocks once the pipe of its results is full.
    with own.start("tag", many, "--corpus", "toy", "--json", start_new_session=True) as command:
        assert command.stdout.readline()
        started = family(command.pid)
        os.killpg(command.pid, how)
        assert "Traceback" not in command.communicate()[1]
    wait_until(lambda: not alive(started))
    assert status(own)["done"] > 0


def test_no_process_outlives_a_command_killed_with_its_supervisor(own, wait_until):
    with own.start("worker") as command:
        wait_until(lambda: service(command.pid, "valkey-server") and status(own)["workers"])
        started, supervisor = family(command.pid), service(command.pid, ".supervisor")
        command.send_signal(signal.SIGSTOP)
        supervisor.kill()
        command.kill()
    wait_until(lambda: not alive(started))


def test_a_command_finishes_after_the_one_that_started_its_services(own, manifest, wait_until):
    with own.start("worker") as first:
        wait_until(lambda: service(first.pid, "valkey-server") and status(own)["workers"])
        with services(own.settings), Client(own.settings) as client:
            first.terminate()
            assert first.wait(60) == 0
            job = client.submit([5, 0, 1], Request(corpora=["toy"]))
            assert client.wait(job, timeout=120).status == "done"


def test_first_commands_that_start_at_once_all_finish(tmp_path):
    kintag = CommandLine(settings_in(tmp_path))
    with kintag.start("status") as one, kintag.start("migrate") as two:
        assert status(kintag)["done"] == 0
        assert (one.wait(120), two.wait(120)) == (0, 0)


def test_a_commit_survives_a_kill_of_postgres(own, wait_until):
    before = family(os.getpid())
    with services(own.settings, workers=False), Client(own.settings) as client:
        job = client.submit([5, 0, 1], Request(corpora=["toy"]))
        with client.engine.connect() as connection:
            for name in ("fsync", "synchronous_commit", "full_page_writes"):
                assert connection.exec_driver_sql(f"SHOW {name}").scalar() == "on"
        for process in family(os.getpid()):
            if process not in before and process.name() == "postgres":
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        assert client.result(job).status == "queued"


def test_a_log_is_cut_back_to_its_limit(own, wait_until):
    with services(own.settings, workers=False):
        log = log_path(own.settings.home, "valkey")
        with log.open("ab") as file:
            file.write(b"x" * 2 * MAX_LOG_BYTES + b"newest")
        older = log.with_suffix(".log.1")
        wait_until(lambda: older.exists() and older.read_bytes().endswith(b"newest"))
        assert older.stat().st_size == MAX_LOG_BYTES
        assert log.stat().st_size < 1000


def test_a_server_that_cannot_start_is_named_with_its_log(own):
    (own.settings.home / "postgres/postgresql.auto.conf").write_text("no_such_setting = 1")
    done = own("status")
    assert done.returncode == 1
    assert "postgres does not start" in done.stderr
    assert "no_such_setting" in done.stderr
