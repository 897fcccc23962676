"""The whole schema: importing this puts every table into `metadata`."""

from . import job_tables
from .base import metadata

__all__ = ["job_tables", "metadata"]
