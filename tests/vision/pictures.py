"""Pictures and files for the vision tests."""

import io
import subprocess
import sys
from functools import cache

import numpy as np
import pillow_heif
import skimage.data
from PIL import Image

pillow_heif.register_heif_opener()


@cache
def cat():
    return Image.fromarray(skimage.data.chelsea()).resize((192, 128))


def saved(image, kind, **options):
    if kind == "JXL":
        import pillow_jxl  # noqa: F401

    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def difference(one, other):
    """The mean difference of two pictures' values, from 0 to 255."""
    assert one.size == other.size
    return np.abs(np.asarray(one, np.float32) - np.asarray(other, np.float32)).mean()


def run_python(code, *arguments, **options):
    """What the code prints in a new process."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout
