"""Which starter is installed. Tags that another one gave are out of date."""

import hashlib
from functools import cache
from pathlib import Path

from .vocabulary import topic_files


@cache
def starter_version() -> str:
    own = (file for kind in ("*.npz", "*.py", "*.txt") for file in Path(__file__).parent.glob(kind))
    digest = hashlib.sha256()
    for file in (*topic_files(), *sorted(own)):
        digest.update(file.read_bytes())
    return f"starter@{digest.hexdigest()[:8]}"
