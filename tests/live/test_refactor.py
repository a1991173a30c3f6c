"""The refactor that once lost the home directories: the file system is renamed and moved."""

import json
import shutil
import sys

import boto3
import pytest

from tests.live.checkout import Folder
from tests.names.releases import RELEASES, declared_by
from tests.support import ROOT

pytestmark = [pytest.mark.live, pytest.mark.full]

ONLY, STACK = ("--only", "storage"), ("--stack", "demo-dev.storage")
SHARE = "jupyterhub-dev-share"
FILE_SYSTEM = "aws:efs/fileSystem:FileSystem"
REFACTOR = """

class Efs(Efs):
    def __init__(self, name, args, opts):
        files = Component("repot:storage:Files", "files", opts)
        super().__init__(files.part("shared"), args, files.child())
        files.register_outputs({})
"""
ROW = """
RENAMES.append(
    Rename(
        type="repot:storage:Efs",
        name="files-shared",
        was=pulumi.Alias(name="efs"),
        under=["repot:storage:Files::files"],
        was_under=[],
    )
)
"""


def append(path, text):
    path.write_text(path.read_text() + text)


@pytest.fixture
def source(tmp_path):
    """A copy of the source tree, with the refactor and without its row in the table."""
    for folder in ("repot", "components", "stacks"):
        shutil.copytree(ROOT / folder, tmp_path / "source" / folder, symlinks=True)
    append(tmp_path / "source/components/storage/efs.py", REFACTOR)
    return tmp_path / "source"


@pytest.fixture
def refactored(platform, source, tmp_path):
    """The same deployment, run from the copy. Afterwards, the state has today's URNs again."""
    saved = tmp_path / "storage.json"
    platform.pulumi("stack", "export", "--file", str(saved), *STACK)
    folder = Folder(platform.folder, {**platform.environment, "PYTHONPATH": str(source)})
    folder.prepared = platform.prepared
    yield folder
    platform.pulumi("stack", "import", "--file", str(saved), *STACK)


@pytest.fixture
def home_ids(platform, core):
    def read():
        efs = boto3.client("efs")
        (system,) = (each["FileSystemId"] for each in efs.describe_file_systems()["FileSystems"])
        targets = efs.describe_mount_targets(FileSystemId=system)["MountTargets"]
        volume = core.read_persistent_volume(SHARE).metadata
        claim = core.read_namespaced_persistent_volume_claim(SHARE, "dev").metadata
        assert targets
        assert volume.deletion_timestamp is claim.deletion_timestamp is None
        return system, {each["MountTargetId"] for each in targets}, volume.uid, claim.uid

    return read


def test_refactor_with_no_alias_is_refused_by_repot_and_by_pulumi(
    platform, refactored, source, home_ids
):
    before = home_ids()

    refused = refactored.run("repot", "deploy", "--yes", *ONLY, status=3)
    previewed = refactored.pulumi("up", "--yes", *STACK, status=None)
    unpreviewed = refactored.pulumi("up", "--yes", "--skip-preview", *STACK, status=None)

    assert "FileSystem efs would be deleted. It holds every user's home" in refused.stderr
    assert "protect" in previewed.stdout + previewed.stderr
    # Pulumi creates before it deletes. The fixed creation token is what stops a second one.
    assert "FileSystemAlreadyExists" in unpreviewed.stdout + unpreviewed.stderr
    assert home_ids() == before
    assert platform.json("plan", *ONLY)["steps"] == []

    # The failed run left the new components in state, so the engine passes no alias down from them.
    append(source / "components/kit/renames.py", ROW)
    assert refactored.json("plan", *ONLY)["steps"] == []


def test_refactor_with_its_row_plans_nothing_and_a_deploy_stores_the_new_urns(
    refactored, source, home_ids
):
    append(source / "components/kit/renames.py", ROW)
    before = home_ids()

    applied = refactored.json("deploy", "--yes", *ONLY)

    assert applied["steps"] == []
    assert home_ids() == before
    (stored,) = (each for each in refactored.state("storage") if each["type"] == FILE_SYSTEM)
    assert stored["urn"].endswith(
        f"$repot:storage:Files$repot:storage:Efs${FILE_SYSTEM}::files-shared"
    )
    assert (stored["id"], stored["protect"]) == (before[0], True)


def test_engine_finds_each_resource_under_the_urn_that_replay_computes(tmp_path):
    runtime = {"name": "python", "options": {"virtualenv": sys.prefix}}
    (tmp_path / "Pulumi.yaml").write_text(json.dumps({"name": "repot", "runtime": runtime}))
    environment = {
        "PULUMI_BACKEND_URL": tmp_path.as_uri(),
        "PULUMI_CONFIG_PASSPHRASE": "only for this test",
        "PYTHONPATH": str(ROOT),
    }

    def pulumi(*arguments):
        return Folder(tmp_path, environment).run("pulumi", *arguments).stdout

    def check_out(release):
        program = f"from tests.names.releases import declare\n\ndeclare({release})\n"
        (tmp_path / "__main__.py").write_text(program)

    pulumi("stack", "init", "test")
    *earlier, last = RELEASES
    for release in earlier:
        check_out(release)
        pulumi("up", "--yes", "--skip-preview")
        stored = {each.urn for each in declared_by(release)}
        check_out(last)

        steps = json.loads(pulumi("preview", "--json", "--show-sames"))["steps"][1:]

        matched = {step["urn"]: step["oldState"]["urn"] for step in steps if "oldState" in step}
        computed = {each.urn: each.urn_in(stored) for each in declared_by(last)}
        assert matched == {urn: was for urn, was in computed.items() if was in stored}
        assert set(matched.values()) == stored != set(matched)
