"""From import to the first edit, on a release whose software repot deploys too."""

import shutil

import pytest

from repot.migrate.known_differences import is_locked_down
from repot.model.properties import label
from repot.model.stages import STAGES
from tests.adoption.nebari import get
from tests.adoption.snapshot import assert_only_holes_were_closed, changed
from tests.live.checkout import Folder, summary

pytestmark = pytest.mark.live

ANNOTATED = {"Service", "PersistentVolumeClaim"}


def without_nulls(value):
    """The Kubernetes plugin that the sandbox builds drops them from Helm values."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def test_import_makes_every_stack_and_knows_every_resource(nebari, project, report):
    assert (report["unknown"], report["problems"], report["held"]) == ([], [], [])
    assert project.stacks() == {f"{nebari.name}.{stage}" for stage in STAGES}


def test_import_changes_neither_nebaris_states_nor_what_runs(
    nebari, report, states_before, before, look
):
    assert len(states_before) >= 7
    assert changed(states_before, nebari.states()) == []
    assert changed(before, look()) == []


def test_plan_updates_only_annotations_the_public_holes_and_the_configs_copy(report, first_plan):
    steps = summary(first_plan)
    annotated = [it for it in first_plan["steps"] if it["type"].rpartition(":")[2] in ANNOTATED]
    fields = {field for each in annotated for field in each["fields"]}
    others = {it["urn"] for it in first_plan["steps"] if it not in annotated}

    assert {op for op, _, _ in steps} == {"update"}
    assert [label(urn) for urn in others if not is_locked_down(urn)] == ["Secret/config-copy-yaml"]
    assert {field.startswith("metadata.annotations") for field in fields} == {True}
    assert summary(report) == steps
    assert "held" not in first_plan


def test_deploy_is_refused_until_the_config_keeps_nebari_out(project, report):
    assert "managed_by" in project.run("repot", "deploy", "--yes", status=3).stderr


def test_destroy_is_refused_before_the_cutover(project, report):
    refusal = project.run("repot", "destroy", "--yes", "--delete-data", status=3).stderr

    assert "--undo" in refusal


def test_plain_pulumi_cannot_make_the_cutover(nebari, project, report):
    stack = f"{nebari.name}.ingress"

    with project.trying({"managed_by": "repot"}):
        done = project.pulumi("up", "--yes", "--skip-preview", "--stack", stack, status=None)

    assert "cutover" in done.stdout + done.stderr


@pytest.mark.full
def test_cutover_is_refused_once_nebari_has_deployed_again(nebari, project, first_plan):
    """The cutover in the next test is the one that passes after this second import."""
    project.edit({"ci_cd.branch": "production"})
    nebari.render(project.config)
    nebari.apply("08")

    with project.trying({"managed_by": "repot"}):
        refusal = project.run("repot", "deploy", "--yes", status=3).stderr

    assert "repot import" in refusal
    assert summary(project.adopt()) == summary(first_plan)


def test_cutover_closes_the_public_holes_and_restarts_nothing(nebari, adopted, before, look):
    assert_only_holes_were_closed(nebari, before, look())


def test_user_who_was_added_by_hand_still_signs_in_and_keeps_their_group(adopted, user, root):
    members = root.call("GET", f"/nebari/groups/{root.group_id('developer')}/members")

    assert user.sign_in().status_code == 200
    assert [member["username"] for member in members] == ["ada"]


def test_next_plan_is_empty_for_a_colleague_with_only_the_config_and_lock(adopted, tmp_path):
    home, folder = tmp_path / "home", tmp_path / "checkout"
    home.mkdir()
    folder.mkdir()
    for file in (adopted.config, adopted.lock):
        shutil.copy(file, folder)
    colleague = Folder(folder, {"HOME": str(home)})

    assert colleague.json("plan")["steps"] == []


def test_edit_changes_one_of_opentofus_fields_and_removes_another(nebari, adopted):
    def traefik():
        live = get("deployment/nebari-traefik-ingress", f"--namespace={nebari.namespace}")
        return live["metadata"]["uid"], live["spec"]["template"]["spec"]["containers"][0]

    uid, old = traefik()
    edit = {"image": "traefik:2.11.0", "livenessProbe": None}
    overlay = {"spec": {"template": {"spec": {"containers": {0: edit}}}}}
    adopted.edit({"patches.ingress.Deployment/traefik": overlay})

    applied = adopted.json("deploy", "--yes", "--only", "ingress")

    del old["livenessProbe"]
    assert summary(applied) == {("update", "Deployment", "traefik")}
    assert traefik() == (uid, old | {"image": edit["image"]})


@pytest.mark.full
def test_edit_reaches_an_adopted_release_and_realm_and_changes_nothing_else(
    nebari, adopted, look, root
):
    release = f"Helm {nebari.namespace}/jupyterhub-{nebari.namespace} values"
    expected = look()[release]
    expected["custom"]["theme"]["hub_title"] = "Geology"
    adopted.edit(
        {"theme.jupyterhub.hub_title": "Geology", "security.keycloak.realm_display_name": "Lab"}
    )

    applied = adopted.json("deploy", "--yes", "--only", "services")

    assert {name for _, _, name in summary(applied)} == {"jupyterhub", "realm", "config-copy-yaml"}
    assert without_nulls(look()[release]) == without_nulls(expected)
    assert root.call("GET", "/nebari")["displayName"] == "Lab"


@pytest.mark.full
def test_refusals_name_their_keys_and_ask_once_for_each_decision(adopted):
    edits = {"monitoring.enabled": False, "jupyterhub.overrides.hub.db.type": "sqlite-memory"}

    with adopted.trying(edits):
        said = adopted.run("repot", "plan", "--only", "services", status=3).stderr

    assert "Caused by jupyterhub.overrides.hub.db.type." in said
    assert set(said.split("add: ")[-1].split()[1::2]) == {"monitoring.enabled", "jupyterhub"}


@pytest.mark.full
def test_edit_to_a_saved_file_is_planned_even_with_changed_only(adopted):
    path = adopted.config.with_suffix(".files") / "services/skeleton/dot_bashrc"
    original = path.read_bytes()
    path.write_bytes(original + b"umask 027\n")

    plan = adopted.json("plan", "--changed-only", "--only", "services")

    path.write_bytes(original)
    assert summary(plan) == {("update", "ConfigMap", "jupyterhub-user-etc-skel")}


@pytest.mark.full
def test_pod_code_is_switched_to_ours_and_back(nebari, adopted):
    def code():
        return get("configmap/conda-store-config", f"--namespace={nebari.namespace}")["data"]

    nebaris = code()
    assert "pod-code before" in adopted.run("repot", "upgrade", "keycloak", status=3).stderr

    adopted.run("repot", "upgrade", "pod-code", "--yes")
    assert "grants.py" in code().keys() - nebaris.keys()
    adopted.run("repot", "upgrade", "pod-code", "--back", "--yes")

    assert code() == nebaris


def test_no_secret_is_printed_or_stored_in_clear(nebari, adopted):
    assert len(nebari.secrets()) > 15
    assert any(".pulumi/history" in path for path in adopted.stored())
    assert adopted.leaks() == []
