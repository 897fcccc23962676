"""Schemathesis: any request gets an answer that the OpenAPI document describes."""

import re
import subprocess
import sys

from PIL import Image
from skimage import data as samples

from kintag.desktop.indexing import index_folders, open_folders

from .serving import serving

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
    "ignored_auth",
)
# Ids that exist, so that the answers are checked too, and a stream that ends.
CONFIGURATION = """
[parameters]
"path.photo" = 1
"path.job" = 1
"query.follow" = false
"query.wait" = 0
"""


def test_generated_requests_get_described_answers(fresh, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    Image.fromarray(samples.chelsea()).save(folder / "cat.jpg")
    index_folders(fresh.client, open_folders(fresh.client, [folder]))
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION)
    with serving(fresh.settings) as site:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{site.url}/openapi.json"]
        command += ["--header", f"Authorization: Bearer {site.token}", "--checks", ",".join(CHECKS)]
        command += ["--phases=coverage,fuzzing", "--max-examples=20", "--seed=1", "--no-color"]
        command += ["--request-timeout=300", "--suppress-health-check=all"]
        ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert int(re.search(r"(\d+) generated", ran.stdout)[1]) > 300
