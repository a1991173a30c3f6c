"""The scripts that prepare a home directory, run by a real shell as the pod would run them."""

import importlib
import json
import os
import subprocess
import sys
from unittest import mock

import pytest

from repot.components.services.jupyterhub import HubFiles
from repot.model.releases import RELEASES
from tests.pod.test_hub_profiles import CUSTOM


@pytest.fixture(scope="module", params=["2026.3", "2027.1"])
def code(request, tmp_path_factory):
    """The hub's package, as a release mounts it."""
    package = tmp_path_factory.mktemp("code") / "repot_hub"
    package.mkdir()
    for name, text in HubFiles.packaged(RELEASES[request.param]).hub_package.items():
        (package / name).write_text(text)
    with (
        mock.patch.dict(sys.modules),
        mock.patch.object(sys, "path", [str(package.parent), *sys.path]),
    ):
        importlib.import_module("repot_hub.account")
        return sys.modules["repot_hub"]


only_older = pytest.mark.parametrize("code", ["2026.3"], indirect=True)
only_current = pytest.mark.parametrize("code", ["2027.1"], indirect=True)


class Server:
    def __init__(self, code, root, name="ada"):
        self.code, self.root, self.name = code, root, name
        self.home = root / "home" / name
        self.home.mkdir(parents=True)
        # The kubelet lays a ConfigMap out as links into a hidden folder.
        (root / "skel/..data").mkdir(parents=True)
        (root / "skel/..data/.bashrc").write_text("platform\n")
        (root / "skel/.bashrc").symlink_to("..data/.bashrc")

    def start(self, groups=("lab",), custom=CUSTOM):
        (container,) = self.code.mounts.home(custom, self.name)["init_containers"]
        # KubeSpawner and then Kubernetes each take off one layer of escapes.
        *script, home, _ = [word.format().replace("$$", "$") for word in container["command"]]
        self._run([*script, self.root / home.removeprefix("/mnt/"), self.root / "skel"])
        self.settings = self.code.account.identity(custom, self.name, groups)
        command = self.settings["lifecycle_hooks"]["postStart"]["exec"]["command"]
        self._run([self.home if word == f"/home/{self.name}" else word for word in command])

    def _run(self, command):
        files = {f"NSS_WRAPPER_{kind.upper()}": self.root / kind for kind in ("passwd", "group")}
        subprocess.run(
            command, env={"PATH": os.environ["PATH"], **files}, cwd=self.root, check=True
        )

    def listing(self):
        return sorted(path.name for path in self.home.iterdir())


@pytest.fixture
def server(code, tmp_path):
    return Server(code, tmp_path)


def test_a_new_home_is_furnished_and_a_restart_adds_nothing(server):
    server.start()
    server.start()

    assert server.listing() == [".bashrc", ".condarc", ".jupyter", "shared"]
    assert (server.home / ".bashrc").read_text() == "platform\n"
    assert (server.home / ".bashrc").stat().st_mode & 0o777 == 0o644
    assert server.home.stat().st_mode & 0o777 == 0o777
    assert str((server.home / "shared").readlink()) == "/shared"


@only_older
def test_nss_wrapper_is_told_the_users_name(server):
    server.start()

    assert (server.root / "passwd").read_text() == "ada:x:1000:100:ada:/home/ada:/bin/bash\n"
    assert (server.root / "group").read_text().startswith("users:x:100:\nnogroup4:x:4:\n")


@only_current
@pytest.mark.parametrize("name", ["ada", "jovyan", "root", "o'neil {x}"])
def test_the_pods_passwd_has_the_user_first_and_each_name_once(code, name):
    annotations = code.account.identity(CUSTOM, name, [])["extra_annotations"]

    lines = annotations["repot/passwd"].format().splitlines()

    assert lines[0] == f"{name}:x:1000:100:{name}:/home/{name}:/bin/bash"
    names = sorted(line.split(":")[0] for line in lines)
    assert names == sorted({name, "jovyan", "nobody", "root"})


@only_current
def test_without_conda_store_a_user_keeps_their_own_conda_settings_and_may_use_pip(server):
    (server.home / ".condarc").write_text("mine")

    server.start(custom={key: it for key, it in CUSTOM.items() if "conda" not in key})

    assert server.listing() == [".bashrc", ".condarc", "shared"]
    assert (server.home / ".condarc").read_text() == "mine"
    assert "PIP_REQUIRE_VIRTUALENV" not in server.settings["environment"]


@pytest.mark.parametrize("name", [".bashrc", ".condarc", ".jupyter/jupyter_config.json"])
def test_every_version_that_a_user_wrote_is_kept_once(server, name):
    server.start()
    file = server.home / name
    platform = file.read_text()

    for text in ("first", "second", "first"):
        file.write_text(text)
        server.start()

    assert file.read_text() == platform
    saved = {path.name: path.read_text() for path in file.parent.glob(f"{file.name}.*")}
    assert saved == {f"{file.name}.saved-1": "first", f"{file.name}.saved-2": "second"}


@pytest.mark.parametrize("name", [".bashrc", ".condarc", "shared"])
@pytest.mark.parametrize("groups", [["lab"], []])
def test_a_users_link_and_its_target_are_left_alone(server, name, groups):
    (server.home / "mine").write_text("work")
    (server.home / name).symlink_to("mine")

    server.start(groups)

    assert str((server.home / name).readlink()) == "mine"
    assert (server.home / "mine").read_text() == "work"


@pytest.mark.parametrize("groups", [["lab"], []])
def test_a_users_file_named_shared_stays(server, groups):
    (server.home / "shared").write_text("work")

    server.start(groups)

    assert (server.home / "shared").read_text() == "work"


def test_nothing_is_put_into_a_users_folder_named_shared(server):
    (server.home / "shared").mkdir()

    server.start()

    assert list((server.home / "shared").iterdir()) == []


def test_the_link_goes_when_the_last_group_does(server):
    server.start()
    server.start(groups=[])

    assert "shared" not in server.listing()


def test_the_server_starts_even_if_a_file_cannot_be_written(server):
    (server.home / ".jupyter").write_text("in the way")

    server.start()

    assert (server.home / ".jupyter").read_text() == "in the way"


def test_punctuation_in_names_stays_text(code, tmp_path):
    name, group = "o'neil {x} $$ $(HOME)", 'R&D "100%s"'
    server = Server(code, tmp_path, name)

    server.start([group])

    folders = json.loads((server.home / ".condarc").read_text())["envs_dirs"]
    assert (folders[0], folders[-1]) == (f"/home/conda/{name}/envs", f"/home/conda/{group}/envs")
    assert ".bashrc" in server.listing()


def test_a_login_shell_reads_the_skeleton_and_the_users_own_settings(tmp_path):
    for name, text in HubFiles.packaged().skeleton.items():
        (tmp_path / name).write_text(text)
    (tmp_path / ".bash_aliases").write_text("MINE=read")
    (tmp_path / ".local/bin").mkdir(parents=True)
    command = ["bash", "--norc", "-ic", '. ~/.profile; echo "$MINE $PATH"']
    environment = {"HOME": tmp_path, "PATH": os.environ["PATH"]}

    shown = subprocess.check_output(
        command, env=environment, stdin=subprocess.DEVNULL, text=True, start_new_session=True
    )

    assert shown.startswith(f"read {tmp_path}/.local/bin:")
