"""Batched 64-d feature jobs over HTTP, beside the Python client.

python benchmarks/http_jobs.py --data PHOTOS [--home FOLDER] [--rows N] [--jobs N]

Each way is timed from its first submission until it has read every result. They take turns on the
same services, and the caller and the web server share the cores with the workers.
"""

import io
import time
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import click
import httpx
import numpy as np
from synthetic import OPTIONS, Synthetic, real_vectors, running

from kintag.annotation.arrays import Floats
from kintag.client import Client, Request
from kintag.tests.servers import is_open, wait_until
from kintag.tests.stacks import CommandLine
from kintag.web.tokens import load_token

_ROUNDS = 3
_BATCH = 1000


def with_python(client: Client, corpus: str, vectors: Floats) -> int:
    ids = client.submit_many(vectors, Request("sbia", [corpus]), queue="bulk")
    return sum(result.status == "done" for result in client.results(ids, ordered=True))


def over_http(
    http: httpx.Client, corpus: str, body: Callable[[Floats], dict[str, Any]], vectors: Floats
) -> int:
    query = {"method": "sbia", "corpus": corpus, "queue": "bulk"}
    batches = []
    for start in range(0, len(vectors), _BATCH):
        posted = http.post("/api/jobs", params=query, **body(vectors[start : start + _BATCH]))
        batches.append([job["job"] for job in posted.raise_for_status().json()["jobs"]])
    answers = (http.post("/api/jobs/results?wait=30", json={"jobs": ids}) for ids in batches)
    results = chain.from_iterable(answer.json()["jobs"] for answer in answers)
    return sum(result["status"] == "done" for result in results)


def as_json(vectors: Floats) -> dict[str, Any]:
    return {"json": {"inputs": [{"features": row} for row in vectors.tolist()]}}


def as_matrix(vectors: Floats) -> dict[str, Any]:
    file = io.BytesIO()
    np.save(file, vectors)
    return {"content": file.getvalue(), "headers": {"Content-Type": "application/x-npy"}}


def compare(ways: dict[str, Callable[[Floats], int]], vectors: Floats) -> None:
    rates: dict[str, list[float]] = {name: [] for name in ways}
    for run in ways.values():
        run(vectors[: 2 * _BATCH])
    for part in np.array_split(vectors, _ROUNDS):
        for name, run in ways.items():
            start = time.perf_counter()
            if run(part) != len(part):
                raise click.ClickException(f"{name}: not all the jobs were done.")
            rates[name].append(len(part) / (time.perf_counter() - start))
    for name, own in rates.items():
        print(
            f"{name}: {np.median(own):,.0f} jobs a second ({min(own):,.0f} to {max(own):,.0f}),"
            f" {np.median(own) / np.median(rates['Python']):.0%} of the Python client's rate"
        )


@click.command(params=OPTIONS)
@click.option("--jobs", default=20_000, help="For each way, in each of three rounds.")
def main(data: Path, home: Path | None, rows: int, jobs: int, photos: int) -> None:
    with running(home) as client, CommandLine(settings := client.settings).start("serve"):
        synthetic = Synthetic(real_vectors(settings, data, "colour64", photos))
        corpus = synthetic.install(client, rows)
        wait_until(lambda: is_open(settings.port))
        url, token = f"http://127.0.0.1:{settings.port}", load_token(settings)
        print(f"{rows:,} synthetic entries, {settings.cores} cores, batches of {_BATCH:,}")
        headers = {"Authorization": f"Bearer {token}"}
        with httpx.Client(base_url=url, headers=headers, timeout=120) as http:
            ways = {
                "Python": partial(with_python, client, corpus),
                "HTTP, .npy": partial(over_http, http, corpus, as_matrix),
                "HTTP, JSON": partial(over_http, http, corpus, as_json),
            }
            compare(ways, synthetic.queries(_ROUNDS * jobs))


if __name__ == "__main__":
    main()
