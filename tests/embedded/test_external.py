import pytest

from kintag.embedded.services import services

from ..servers import Valkey, free_port
from ..stacks import CommandLine, settings_in


@pytest.mark.parametrize(
    "external", [["database_url"], ["broker_url"], ["database_url", "broker_url"]]
)
def test_any_mix_of_embedded_and_external_servers_works(
    tmp_path, external_postgres, manifest, tags_rows, external
):
    with Valkey(tmp_path / "broker") as broker:
        urls = {"database_url": external_postgres.new_database(False), "broker_url": broker.url}
        home = tmp_path / "home"
        kintag = CommandLine(settings_in(home, **{name: urls[name] for name in external}))
        assert kintag("corpus", "add", "toy", manifest).returncode == 0
        tags_rows(kintag)
    assert (home / "postgres").exists() == ("database_url" not in external)
    assert (home / "valkey").exists() == ("broker_url" not in external)


def test_nothing_is_uploaded_for_a_worker_that_the_command_itself_starts(new_stack, photo):
    with new_stack(workers=0) as stack:
        stack.client.pause()
        with services(stack.settings):
            job = stack.client.submit(photo, queue="bulk")
        with stack.client.engine.connect() as connection:
            assert connection.exec_driver_sql(
                f"SELECT data IS NULL FROM jobs WHERE id = {job}"
            ).scalar()


def test_a_command_starts_no_worker_beside_a_running_one(fresh, manifest):
    assert fresh.kintag("corpus", "add", "toy", manifest).returncode == 0
    assert not (fresh.settings.home / "services.lock").exists()


@pytest.mark.parametrize(
    ("name", "url"),
    [
        ("KINTAG_DATABASE_URL", "postgresql://kintag:hush@127.0.0.1:{}/kintag"),
        ("KINTAG_BROKER_URL", "amqp://kintag:hush@127.0.0.1:{}//"),
        ("KINTAG_BROKER_URL", "redis://:hush@127.0.0.1:{}"),
    ],
)
def test_a_server_that_is_not_there_is_named_without_its_password(own, manifest, name, url):
    done = own("tag", manifest, "--corpus", "toy", env={name: url.format(free_port())})
    assert done.returncode == 1
    assert name in done.stderr
    assert "hush" not in done.stderr
    assert "Traceback" not in done.stderr
