"""The Python API."""

from .api import Client
from .records import Event, Item, JobDetails, Metrics, Request, Result, Status

__all__ = ["Client", "Event", "Item", "JobDetails", "Metrics", "Request", "Result", "Status"]
