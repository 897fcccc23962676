"""The programs that tests need beside Python's libraries, installed on first use."""

import os
import subprocess
from pathlib import Path

import pytest

from kintag.embedded.programs import install
from kintag.settings import Settings


def missing(what):
    """What a machine lacks skips a test, but never in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


def conda_program(package, name=None):
    """The path of a program from conda-forge."""
    return install(Settings.load(), package, package) / (name or package)


def debian_file(package, path):
    """The path of a file from a Debian package, which only root can install."""
    if not Path(path).exists() and os.geteuid() == 0 and Path("/usr/bin/apt-get").exists():
        apt = ["apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300"]
        environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run([*apt, "update"], env=environment)
        subprocess.run([*apt, "install", "--no-install-recommends", package], env=environment)
    if not Path(path).exists():
        missing(f"{path} is missing. Install the Debian package {package}.")
    return Path(path)
