"""Alembic's entry point. `upgrade` hands it a connection, in whose transaction all steps run."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"], version_table="kintag_version"
)
context.run_migrations()
