"""Binary COPY, which spares both sides the quoting of vectors and photos."""

import io
from collections.abc import Iterable
from typing import Any

import psycopg2
from sqlalchemy import Connection

from .database import unavailable

_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
_TRAILER = b"\xff\xff"
_NULL = b"\xff\xff\xff\xff"


def fields(*values: bytes | None) -> bytes:
    """Values in their binary form, as part of a row."""
    return b"".join([_NULL if each is None else len(each).to_bytes(4) + each for each in values])


def copy_rows(connection: Connection, target: str, parts: Iterable[bytes]) -> None:
    """Add rows to "table (columns)". A row is its number of columns in two bytes, then fields."""
    stream = io.BytesIO(b"".join([_HEADER, *parts, _TRAILER]))
    cursor: Any = connection.connection.cursor()
    try:
        cursor.copy_expert(f"COPY {target} FROM STDIN (FORMAT binary)", stream, size=1 << 20)
    except psycopg2.Error as error:
        connection.invalidate()
        raise unavailable(error) or error from None
