"""The shapes of the answers, for the OpenAPI document. Routes send the client's own records."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field

from ..client.library_records import SearchKind
from ..desktop.progress import IndexingStatus
from ..models.job_tables import Queue, State

Taken = Annotated[str, Field(description="ISO 8601, on the camera's clock and so with no zone.")]


class Failure(BaseModel):
    type: str
    title: str
    status: int
    detail: str


class Tag(BaseModel):
    word: str
    score: float


class Result(BaseModel):
    source: str
    job: int
    status: State
    tags: list[Tag]
    confidence: float | None
    rejected: bool
    error: str | None
    method: str | None
    version: str | None


class Results(BaseModel):
    jobs: list[Result]


class Job(Result):
    task: str
    queue: Queue
    attempts: int
    submitted: datetime
    finished: datetime | None


class JobPage(BaseModel):
    jobs: list[Job]
    next: int | None


class Hit(BaseModel):
    source: str
    score: float
    photo: int
    taken: Taken


class Page(BaseModel):
    hits: list[Hit]
    next: str | None
    kind: SearchKind


class WordCount(BaseModel):
    word: str
    files: int


class File(BaseModel):
    source: str
    keywords: list[str]
    people: list[str]
    title: str | None
    caption: str | None
    taken: Taken


class Photo(BaseModel):
    id: int
    files: list[File]
    tags: list[Tag]
    confidence: float
    rejected: bool
    confirmed: list[str]
    rejected_words: list[str]


class Status(BaseModel):
    queued: int
    running: int
    done: int
    failed: int
    workers: int
    flower_url: str | None
    indexing: IndexingStatus
