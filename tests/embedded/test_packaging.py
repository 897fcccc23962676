import json
import subprocess
import sys
from pathlib import Path


def test_the_wheel_holds_the_whole_product_and_nothing_else(installed, repository):
    def files(folder):
        found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
        return {path for path in found if "__pycache__" not in path.parts}

    shipped = files(installed / "kintag")
    left_out = {"tests", "deploy", "benchmarks", "docs", "examples", ".ci", ".git"}
    assert not {path.parts[0] for path in shipped} & left_out
    packaged = {path for path in files(repository) if path.parts[0] not in left_out}
    assert {path for path in packaged if path.parent != Path()} - shipped == set()


def test_an_install_from_a_git_url_tags_a_photo_outside_the_checkout(
    installed, own, photo, tmp_path
):
    environment = {"PYTHONPATH": str(installed)}
    where = [sys.executable, "-c", "import kintag.workers; print(kintag.workers.__file__)"]
    assert subprocess.check_output(where, env=environment, cwd=tmp_path).startswith(
        bytes(installed)
    )
    # A user's own modules, which have the names of kintag's.
    for name in ("kintag", "models", "workers", "settings"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    done = own("tag", photo, "--json", env=environment, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "cat" in [tag["word"] for tag in json.loads(done.stdout)["tags"]]
