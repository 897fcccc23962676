"""The whole schema: importing this puts every table into `metadata`."""

from . import corpora_tables, folder_tables, job_tables, library_tables
from .base import metadata

__all__ = ["corpora_tables", "folder_tables", "job_tables", "library_tables", "metadata"]
