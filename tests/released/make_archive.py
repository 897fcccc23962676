"""Fill a small home with the kintag that is installed, and save what it stored.

Run it with a release: `python tests/released/make_archive.py tests/released/0.3.0.tar.xz`.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data

from kintag.client import Client, Item, Request
from kintag.embedded import postgres
from kintag.embedded.services import services
from kintag.settings import Settings

PLACEHOLDER = "/PHOTOS"
PHOTOS = {"a.jpg": data.chelsea, "b.jpg": data.coffee, "c.jpg": data.rocket}
CLUSTERS = {("sea", "boat"): [0, 0, 0], ("desk", "lamp"): [9, 0, 0], ("snow", "ski"): [0, 9, 0]}


def fill(client, photos):
    """Use the home, and return what it answers."""
    library = client.library
    index = [sys.executable, "-P", "-m", "kintag", "index", photos, "--write-xmp"]
    environment = os.environ | client.settings.environment()
    subprocess.run(index, env=environment, check=True)
    assert {"spoon", "saucer"} <= {tag.word for tag in library.photo(photos / "b.jpg").tags}
    library.confirm(photos / "a.jpg", ["Chelsea"])
    library.reject(photos / "b.jpg", ["spoon"])
    library.add(["launch tower"])
    library.deny(["saucer"])
    library.wait_for_retagging()
    subprocess.run(index, env=environment, check=True)

    keywords = list(CLUSTERS) * 40
    noise = np.random.default_rng(0).normal(size=(len(keywords), 3))
    client.corpora.add_features("things", noise + [CLUSTERS[each] for each in keywords], keywords)
    job = client.submit(Item("finished", features=[0, 0, 0]), Request("kin", ["things"]))
    result = client.wait(job)
    (event,) = (each for each in client.events() if each.result.job == job)
    library.wait_for_retagging()
    return {
        "corpus": client.corpora.details("things"),
        "result": result.full_record(),
        "event": event.full_record(),
    }


def dump(settings, photos):
    """The database as SQL. Paths are stored both as text and as bytes, which it gives in hex."""
    command = [postgres.programs(settings) / "pg_dump", postgres.address(settings)]
    command += ["--no-owner", "--no-privileges", "--exclude-table-data=workers"]
    sql = subprocess.check_output(command, encoding="utf-8")
    sql = sql.replace(str(photos), PLACEHOLDER)
    return sql.replace(bytes(photos).hex(), PLACEHOLDER.encode().hex())


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def main(file, folder):
    settings = Settings(home=folder / "home", cache=Settings.load().cache, cores=1)
    saved = folder / "saved"
    (photos := saved / "photos").mkdir(parents=True)
    for name, pixels in PHOTOS.items():
        picture = Image.fromarray(pixels())
        picture.thumbnail((224, 224))
        picture.save(photos / name)
    with services(settings), Client(settings) as client:
        answers = fill(client, photos)
    with services(settings, workers=False), Client(settings) as client:
        job = client.submit(Item("queued", features=[0, 9, 0]), Request("kin", ["things"]))
        (saved / "answers.json").write_text(json.dumps(answers | {"queued": job}, indent=1))
        (saved / "database.sql").write_text(dump(settings, photos), "utf-8")
    shutil.copytree(settings.store, saved / "store")
    with tarfile.open(file, "x:xz") as archive:
        archive.add(saved, ".", filter=anonymous)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder).resolve())
