"""The real conda-store builds a package whose install script looks around. It needs root."""

import hashlib
import io
import json
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest

from repot.components.services.conda_store.program import packaged_code
from tools.sandbox.isolation import isolated
from tools.sandbox.runtime import programs
from tools.toolchain import cache

pytestmark = pytest.mark.full

LOOK_AROUND = """
{{
  id -u
  cat {folder}/settings.json
  cat {folder}/store/ada/*/seen.txt | sed 's/^/from ada: /'
  touch {folder}/store/planted && echo wrote
}} >"$PREFIX/seen.new" 2>/dev/null
mv "$PREFIX/seen.new" "$PREFIX/seen.txt"
"""
# The programs are under root's home directory, which a build's user could not enter.
OPEN_THE_CACHE = """
set -e
mkdir view && mount --bind "$1" view && mount -t tmpfs -o mode=755 home ~
mkdir -p "$1" && mount --bind view "$1"
shift; exec "$@"
"""


def publish(channel, script):
    about = {"name": "nosy", "version": "1", "build": "0", "build_number": 0, "depends": []}
    about |= {"subdir": "noarch", "noarch": "generic", "license": "BSD"}
    hook = "bin/.nosy-post-link.sh"
    path = channel / "noarch/nosy-1-0.tar.bz2"
    path.parent.mkdir(parents=True)
    with tarfile.open(path, "w:bz2") as archive:
        for name, text in {
            "info/index.json": json.dumps(about),
            "info/files": hook,
            hook: script,
        }.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    content = path.read_bytes()
    about |= {kind: hashlib.new(kind, content).hexdigest() for kind in ("md5", "sha256")}
    listing = {"packages": {path.name: about | {"size": len(content)}}}
    (channel / "noarch/repodata.json").write_text(json.dumps(listing))


@pytest.fixture(scope="module")
def built():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "tmp").mkdir()
        publish(folder / "channel", LOOK_AROUND.format(folder=folder))
        (folder / "settings.json").touch(mode=0o400)
        (folder / "settings.json").write_text("the database's password\n")
        code = packaged_code() | {"run.py": Path(__file__).with_name("run_builds.py").read_text()}
        for file, text in code.items():
            (folder / file).write_text(text)
        tools = programs.conda_store_worker()
        variables = [
            f"PATH={tools}:{(tools / 'python').resolve().parent}:/usr/bin:/bin",
            f"TMPDIR={folder}/tmp",
        ]
        command = ["env", "-i", *variables, tools / "python", folder / "run.py", folder]
        subprocess.run(
            isolated("sh", "-c", OPEN_THE_CACHE, "sh", cache.root(), *command),
            cwd=folder,
            check=True,
        )
        yield json.loads((folder / "report.json").read_text())


def test_package_runs_as_its_namespaces_user_and_reaches_no_secret_or_other_build(built):
    seen = {name: Path(it["prefix"], "seen.txt").read_text().split() for name, it in built.items()}

    assert seen == {"ada": ["20001"], "bob": ["20002"]}


def test_build_is_recorded_exported_packed_and_given_to_the_users(built):
    build = built["bob"]
    folder, file = (Path(build["prefix"], name).stat() for name in ("", "seen.txt"))

    assert build["packages"] == ["nosy"]
    assert "nosy=1" in build["export"]
    assert build["archive"] > 0
    assert (folder.st_uid, folder.st_mode & 0o777) == (1000, 0o550)
    assert (file.st_uid, file.st_gid, file.st_mode & 0o777) == (1000, 100, 0o555)
