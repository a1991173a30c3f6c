"""What kind needs of its host."""

import pytest

from repot.clouds.local import preflight
from repot.config import load_config
from tests.fake_kind import Machine
from tests.support import EXAMPLES

ENOUGH = {"fs/inotify/max_user_watches": 524288, "fs/inotify/max_user_instances": 512}
ENOUGH |= {"fs/nr_open": 1048576}
USUAL = f"x86_64 8 {32 * 2**30}"
ON_ARM = USUAL.replace("x86_64", "aarch64")


@pytest.mark.parametrize(
    ("settings", "resources", "expected"),
    [
        ({}, USUAL, []),
        ({"fs/inotify/max_user_instances": 128}, USUAL, [(True, "max_user_instances=512")]),
        ({"fs/nr_open": 1073741816}, USUAL, [(True, "fs.nr_open=1048576")]),
        ({}, f"x86_64 2 {8 * 2**30}", [(True, "2 cores and 8 GB")]),
        ({}, ON_ARM, [(False, "install emulation")]),
        ({"fs/binfmt_misc/qemu-x86_64": 1}, ON_ARM, [(True, "they are emulated")]),
    ],
)
def test_host_is_told_what_it_lacks(tmp_path, monkeypatch, settings, resources, expected):
    for name, value in (ENOUGH | settings).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{value}\n")
    machine = Machine(tmp_path / "bin")
    (machine.folder / "resources").write_text(resources)
    monkeypatch.setenv("PATH", str(machine.folder))
    monkeypatch.setattr(preflight, "SETTINGS", tmp_path)
    monkeypatch.setattr(preflight.sys, "platform", "linux")

    found = preflight.HostPreflight(load_config(EXAMPLES / "local.yaml")).of_new_cluster()

    assert len(found) == len(expected)
    for finding, (is_warning, said) in zip(found, expected, strict=True):
        assert (finding.warning, said in finding.message) == (is_warning, True)
