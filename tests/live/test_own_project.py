"""One deployment from the built wheel, which plain Pulumi makes and which repot then shares."""

import base64
import json
import sys

import pytest

from repot.model.stages import STAGES
from tests.live.checkout import Checkout, Folder, summary
from tests.live.empty_cluster import empty_cluster
from tests.live.workloads import delete_claim

pytestmark = [pytest.mark.live, pytest.mark.full]

SECRET, CLAIM = "marker-from-the-stack-config", "jupyterhub-dev-share"
SIGN_IN = {"type": "GitHub", "config": {"client_id": "lab"}}  # Its secret is required.
PROGRAM = """\
import pulumi
from repot.components.kit import DataVolume, DataVolumeArgs
from repot.stacks import run


def add(stack):
    if stack.stage == "storage" and (size := pulumi.Config().get("results")):
        args = DataVolumeArgs(site=stack.site, claim_name="results", size=size, holds="our results")
        DataVolume("results", args, stack.opts)
        pulumi.export("beside", stack.outputs["storage"]["home_claim"])


run(add)
"""
POLICY = """\
from pulumi_policy import EnforcementLevel, PolicyPack, ResourceValidationPolicy


def small(args, report):
    if args.resource_type.endswith(":PersistentVolumeClaim"):
        if args.props["spec"]["resources"]["requests"]["storage"].endswith("Ti"):
            report("Ask before you take terabytes.")


policy = ResourceValidationPolicy("small-claims", "Claims are small.", small)
PolicyPack("lab", enforcement_level=EnforcementLevel.MANDATORY, policies=[policy])
"""


class Repository(Folder):
    """An operator's repository, in which the stacks are called lab.<stage>."""

    @property
    def project(self):
        return self.folder / "nebari-config.pulumi"

    def plain(self, stage, *arguments, status=0, environment=None):
        command = ("pulumi", *arguments, "--stack", f"lab.{stage}")
        done = self.run(*command, status=status, cwd=self.project, environment=environment)
        return done.stdout + done.stderr

    def exported(self, stage):
        return json.loads(self.plain(stage, "stack", "export"))["deployment"]["resources"]


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pack")
    runtime = {"name": "python", "options": {"virtualenv": sys.prefix}}
    (folder / "PulumiPolicy.yaml").write_text(json.dumps({"runtime": runtime}))
    (folder / "__main__.py").write_text(POLICY)
    return str(folder)


@pytest.fixture(scope="module")
def written(tmp_path_factory, from_wheel):
    folder, state = tmp_path_factory.mktemp("repository"), tmp_path_factory.mktemp("state")
    lean = {"argo_workflows.enabled": False, "monitoring.enabled": False}
    Checkout(folder, {**lean, "security.authentication": SIGN_IN})
    lab = Repository(folder, from_wheel)
    lab.project.mkdir()
    settings = {
        "name": "repot",
        "runtime": "python",
        "backend": {"url": state.as_uri()},
        "options": {"refresh": "always"},
        "config": {"config": {"value": "../nebari-config.yaml"}},
    }
    (lab.project / "Pulumi.yaml").write_text(json.dumps(settings))
    (lab.project / "__main__.py").write_text(PROGRAM)
    lab.plain("services", "stack", "init")
    key = "secrets.security.authentication.config.client_secret"
    lab.plain("services", "config", "set", "--secret", "--path", key, SECRET)
    return lab


def test_preview_before_the_earlier_stacks_exist_says_so_in_one_line(written):
    said = written.plain("services", "preview", status=None)

    assert "Deploy the stack lab.cluster before this one." in said
    assert "Traceback" not in said


def test_policy_pack_stops_a_first_deploy_before_anything_is_made(written, pack, core):
    with written.trying({"storage.shared_filesystem": "2Ti"}):
        refused = written.run("repot", "deploy", "--yes", "--policy-pack", pack, status=3)

    assert "lab/small-claims" in refused.stderr
    assert "dev" not in [each.metadata.name for each in core.list_namespace().items]
    assert not written.config.with_suffix(".lock").exists()


@pytest.fixture(scope="module")
def lab(written):
    for stage in STAGES:
        if stage != "services":
            written.plain(stage, "stack", "init")
        written.plain(stage, "up", "--yes")
    return written


def test_wrong_context_stops_a_bare_update(lab, tmp_path):
    before = lab.exported("storage")

    with empty_cluster(tmp_path) as (elsewhere, writes):
        said = lab.plain("storage", "up", "--yes", status=None, environment=elsewhere)
        by_repot = lab.run("repot", "deploy", "--yes", status=3, environment=elsewhere).stderr

    assert "lead to the-other-one" in said
    assert "the-other-one" in by_repot
    assert writes == []
    assert lab.exported("storage") == before


def test_what_pulumi_made_plans_empty_under_repot(lab):
    assert lab.json("plan")["steps"] == []
    assert lab.json("outputs")["storage"]["home_claim"] == CLAIM


@pytest.fixture(scope="module")
def clone(lab, tmp_path_factory):
    lab.run("git", "init", "--quiet")
    lab.run("git", "add", ".")
    lab.run("git", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qm", "Deploy")
    folder = tmp_path_factory.mktemp("clone")
    lab.run("git", "clone", "--quiet", ".", str(folder))
    return Repository(folder, lab.environment)


def test_secret_in_the_stacks_config_survives_a_deploy_from_a_fresh_clone(clone, core):
    clone.edit({"theme.jupyterhub.hub_title": "Geology"})

    applied = clone.json("deploy", "--yes")

    assert summary(applied) == {
        ("update", "Release", "jupyterhub"),
        ("update", "Secret", "config-copy-yaml"),
    }
    copy = core.read_namespaced_secret("nebari-config-yaml", "dev").data["nebari-config.yaml"]
    assert SECRET in base64.b64decode(copy).decode()
    assert SECRET not in "".join(clone.printed)
    assert not (clone.folder / ".repot").exists()
    for stage in STAGES:
        clone.plain(stage, "preview", "--expect-no-changes")


def test_own_resource_is_deployed_by_repot_and_guarded(clone, core):
    clone.plain("storage", "config", "set", "results", "1Gi")

    applied = clone.json("deploy", "--yes", "--changed-only")

    assert summary(applied) == {("create", "PersistentVolumeClaim", "results")}
    assert CLAIM in clone.plain("storage", "stack", "output", "beside")
    clone.plain("storage", "config", "rm", "results")
    refused = clone.run("repot", "deploy", "--yes", "--only", "storage", status=3).stderr
    assert "our results" in refused
    clone.plain("storage", "config", "set", "results", "1Gi")


def test_policy_pack_stops_a_deploy_before_any_stack_changes(clone, pack, core):
    before = clone.exported("ingress")
    edits = {
        "ingress.terraform_overrides": {"load-balancer-annotations": {"team": "lab"}},
        "storage.conda_store": "2Ti",
    }

    with clone.trying(edits):
        plan = clone.json("deploy", "--yes", "--policy-pack", pack, status=3)

    assert {each["kind"] for each in plan["refusals"]} == {"policy"}
    assert ("update", "Service", "traefik-public") in summary(plan)
    assert clone.exported("ingress") == before
    assert clone.json("plan", "--policy-pack", pack)["steps"] == []


def test_new_passphrase_also_opens_the_stacks_secrets(clone):
    clone.run("repot", "secret", "rekey", environment={"REPOT_NEW_PASSPHRASE": "another one"})
    clone.environment = {**clone.environment, "PULUMI_CONFIG_PASSPHRASE": "another one"}

    assert clone.json("plan", "--only", "services")["steps"] == []


def test_bare_update_makes_no_empty_claim_in_place_of_a_deleted_one(clone, core):
    before = clone.exported("storage")
    delete_claim(core, CLAIM)

    said = clone.plain("storage", "up", "--yes", status=None)

    assert "PersistentVolumeClaim/home held data, and would be made again, empty." in said
    claims = core.list_namespaced_persistent_volume_claim("dev").items
    assert CLAIM not in [each.metadata.name for each in claims]
    assert clone.exported("storage") == before
