"""Settings, from `KINTAG_*` variables, then `kintag.toml` in the home folder, then defaults."""

import hashlib
import os
import re
import stat
import tomllib
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import platformdirs

from .errors import ServiceError, UsageError

_RANGES = {"port": (1, 65535), "cores": (1, 1024), "niceness": (0, 19), "keep_days": (0, 36500)}
_SCHEMES = {
    "database_url": ("postgresql", "postgres"),
    "broker_url": ("amqp", "amqps", "redis", "rediss", "valkey", "valkeys"),
}


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True)
class Settings:
    """Where kintag keeps things. An empty URL means the embedded service."""

    home: Path = field(default_factory=lambda: platformdirs.user_data_path("kintag"))
    cache: Path = field(default_factory=lambda: platformdirs.user_cache_path("kintag"))
    database_url: str = field(default="", repr=False)
    broker_url: str = field(default="", repr=False)
    store_url: str = field(default="", repr=False)
    host: str = "127.0.0.1"
    port: int = 8460
    token: str = field(default="", repr=False)
    flower_url: str = field(default="", repr=False)
    cores: int = field(default_factory=_usable_cores)
    niceness: int = 10
    keep_days: float = 30

    @classmethod
    def load(cls) -> Self:
        """The settings of this process."""
        kinds: dict[str, Any] = {each.name: each.type for each in fields(cls)}
        variables = {name: os.environ.get(f"KINTAG_{name.upper()}") for name in kinds}
        home = Path(variables["home"] or cls().home).expanduser()
        file = home / "kintag.toml"
        try:
            stored = tomllib.loads(file.read_text("utf-8-sig")) if file.is_file() else {}
        except ValueError as error:
            raise UsageError(f"{file}: not valid TOML ({error}).") from error
        if "home" in stored:
            raise UsageError(f"{file}: the home can't be set from inside it. Set KINTAG_HOME.")
        values: dict[str, Any] = {"home": home.resolve()}
        for name, given in (
            stored | {key: text for key, text in variables.items() if text}
        ).items():
            if name not in kinds:
                raise UsageError(f"{file}: unknown setting {name!r}. Use {', '.join(kinds)}.")
            try:
                value = kinds[name](str(given))
            except (TypeError, ValueError) as error:
                raise UsageError(f"The setting {name} can't be {given!r}.") from error
            if isinstance(value, Path) or (name == "store_url" and value and "://" not in value):
                base = Path() if variables[name] else home
                value = kinds[name]((base / Path(value).expanduser()).resolve())
            values[name] = value
        return cls(**values)

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            if not least <= getattr(self, name) <= most:
                raise UsageError(
                    f"The setting {name} can't be {getattr(self, name)}. Give {least} to {most}."
                )
        for name, schemes in _SCHEMES.items():
            url = getattr(self, name)
            if url and ("://" not in url or re.split("[+:]", url)[0] not in schemes):
                starts = " or ".join(f"{scheme}://" for scheme in schemes)
                raise UsageError(f"The setting {name} has to be a URL that starts with {starts}.")
        try:
            _ = [urlsplit(url).port for url in self.broker_url.split(";")]
        except ValueError:
            # The cause may quote a part of the password.
            raise UsageError(
                "The setting broker_url has no valid host and port. In a password, write / as %2F,"
                " # as %23 and ? as %3F."
            ) from None

    def environment(self) -> dict[str, str]:
        """The variables that give a child process these settings."""
        return {
            f"KINTAG_{each.name.upper()}": str(getattr(self, each.name)) for each in fields(self)
        }

    @property
    def sockets(self) -> Path:
        """The private folder of the embedded servers' sockets, whose paths have to be short."""
        digest = hashlib.sha256(os.fsencode(self.home.resolve())).hexdigest()[:16]
        folder = Path("/tmp") / f"kintag-{os.getuid()}-{digest}"
        with suppress(FileNotFoundError):
            found = folder.lstat()
            if found.st_uid != os.getuid() or found.st_mode & ~stat.S_ISGID != stat.S_IFDIR | 0o700:
                raise ServiceError(
                    f"{folder}: the folder for the servers' sockets isn't private to you."
                    " Remove it, or choose another KINTAG_HOME."
                )
        return folder

    @property
    def database(self) -> str:
        """The database's URL, as SQLAlchemy takes it."""
        url = self.database_url or f"postgresql://kintag@/postgres?host={self.sockets}"
        return "postgresql+psycopg2://" + url.partition("://")[2]

    @property
    def broker(self) -> str:
        """The broker's URL, as kombu takes it."""
        url = self.broker_url or f"redis+socket://{self.sockets}/valkey.sock"
        return "redis" + url.removeprefix("valkey") if url.startswith("valkey") else url

    @property
    def store(self) -> str:
        """The URL of the corpus files and uploads, as fsspec takes it."""
        return self.store_url or str(self.home / "store")
