"""What a backup asks of the database."""

from sqlalchemy import Connection, text


def export_snapshot(connection: Connection) -> str:
    """A name by which `pg_dump` sees the data as it is now, while this transaction lasts."""
    return connection.execute(text("SELECT pg_export_snapshot()")).scalar_one()


def has_tables(connection: Connection) -> bool:
    """Whether kintag has ever used this database."""
    return connection.scalar(text("SELECT to_regclass('kintag_version')")) is not None
