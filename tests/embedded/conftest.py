import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ..stacks import CommandLine, settings_in


@pytest.fixture(scope="session")
def used_home(tmp_path_factory, manifest):
    """A home at rest, with a corpus `toy`."""
    settings = settings_in(tmp_path_factory.mktemp("used"))
    added = CommandLine(settings)("corpus", "add", "toy", manifest)
    assert added.returncode == 0, added.stderr
    return settings.home


@pytest.fixture
def own(tmp_path, used_home):
    """The command line on a copy of that home, which no other test uses."""
    shutil.copytree(used_home, tmp_path / "home")
    yield CommandLine(settings_in(tmp_path / "home"))
    shutil.rmtree(tmp_path)


@pytest.fixture(scope="session")
def manifest(tmp_path_factory):
    """Two groups of feature rows, which need no model. The first row is a `sea`."""
    rows = [
        {"features": [side * 5, row / 10, 1], "keywords": [word]}
        for side, word in ((1, "sea"), (-1, "hill"))
        for row in range(4)
    ]
    file = tmp_path_factory.mktemp("manifest") / "rows.jsonl"
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


@pytest.fixture(scope="session")
def tags_rows(manifest):
    """Checks that a command line can tag those rows from `toy`."""

    def check(kintag, **options):
        done = kintag("tag", manifest, "--corpus", "toy", "--json", "--top", 1, **options)
        assert done.returncode == 0, done.stderr
        words = [json.loads(line)["tags"][0]["word"] for line in done.stdout.splitlines()]
        assert words == 4 * ["sea"] + 4 * ["hill"]

    return check


@pytest.fixture(scope="session")
def photo():
    import skimage

    return Path(skimage.__file__).parent / "data/chelsea.png"


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git repository of the work tree as it is now, committed or not."""
    root, copy = Path(__file__).parents[2], tmp_path_factory.mktemp("repository")
    listed = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in os.fsdecode(subprocess.check_output(listed, cwd=root)).split("\0"):
        if (root / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / name, copy / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy the work tree"]):
        subprocess.run([*git, *arguments], cwd=copy, check=True)
    return copy


@pytest.fixture(scope="session")
def installed(tmp_path_factory, repository):
    """A folder that holds kintag as its wheel installs it, built from a git URL."""
    folder = tmp_path_factory.mktemp("installed")
    install = [sys.executable, "-m", "uv", "pip", "install", "--no-deps", "--no-cache"]
    install += ["--python", sys.executable, "--target", folder]
    subprocess.run([*install, f"git+{repository.as_uri()}"], check=True)
    return folder
