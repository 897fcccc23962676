"""Programs from conda-forge, installed once into the cache."""

import os
import shutil
import stat
import sys
from pathlib import Path

from ..errors import ServiceError
from ..settings import Settings

_SYSTEM_CACHE = Path("/var/cache/kintag")


def install(settings: Settings, name: str, package: str) -> Path:
    """The `bin` folder of a package, which is downloaded if this is its first use."""
    prefix = _cache(settings) / "programs" / name
    if not _is_complete(prefix):
        from filelock import FileLock

        mask = os.umask(0o022)
        try:
            prefix.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(prefix.parent / f"{name}.lock"):
                if not _is_complete(prefix):
                    _download(prefix, package)
        finally:
            os.umask(mask)
    return prefix / "bin"


def _cache(settings: Settings) -> Path:
    """Root's Postgres runs as another user, who has to reach the programs."""
    folders = (settings.cache, *settings.cache.parents)
    if os.geteuid() == 0 and any(
        folder.exists() and not folder.stat().st_mode & stat.S_IXOTH for folder in folders
    ):
        return _SYSTEM_CACHE
    return settings.cache


def _is_complete(prefix: Path) -> bool:
    # The programs have their own path built in, so a cache that was moved is installed again.
    marker = prefix / "installed-at"
    return marker.is_file() and marker.read_bytes() == bytes(prefix)


def _download(prefix: Path, package: str) -> None:
    import asyncio

    import rattler

    downloads = prefix / "downloads"

    async def solve_and_install() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [package],
            gateway=rattler.Gateway(downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, downloads, execute_link_scripts=False)

    print(f"Installing {package} from conda-forge into {prefix}, once.", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    try:
        asyncio.run(solve_and_install())
    # Rattler's errors have no common base.
    except Exception as error:
        raise ServiceError(
            f"{package} could not be installed from conda-forge ({error}). Check the network and"
            " the free space, or set KINTAG_DATABASE_URL and KINTAG_BROKER_URL to your own servers."
        ) from error
    shutil.rmtree(downloads)
    (prefix / "installed-at").write_bytes(bytes(prefix))
