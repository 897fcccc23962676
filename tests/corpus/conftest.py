import itertools
import json

import pytest

_numbers = itertools.count()


@pytest.fixture(scope="session")
def stack(new_stack):
    """One database and worker for these tests, each of which names a corpus of its own."""
    with new_stack() as stack:
        yield stack


@pytest.fixture
def name():
    return f"corpus-{next(_numbers)}"


@pytest.fixture
def write(tmp_path):
    """Writes bytes, text, or records as JSON Lines, and returns the path."""

    def write(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
