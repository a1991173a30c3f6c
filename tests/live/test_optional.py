"""A new deployment with every optional feature, from its first deploy to its end."""

import json
import re
import zipfile

import pytest
from ruamel.yaml import YAML

from tests.live.checkout import Checkout, summary
from tests.live.leaks import readable
from tests.live.workloads import claims
from tests.support import ROOT
from tools.legacy.launcher import VARIANTS

pytestmark = [pytest.mark.live, pytest.mark.full]

MIRROR = "mirror.example.com/nebari"
BY_DNS = {
    "type": "lets-encrypt",
    "acme_email": "it@example.com",
    "acme_challenge_type": "dns",
    "verify": False,  # No certificate is issued here.
}


def secrets(marker):
    """A value for each kind of secret key and free-form block that the variant lacks."""
    note = {"note": marker}
    overrides = ("argo_workflows", "jhub_apps", "jupyterhub", "security.keycloak")
    exhibit = {"git": "https://example.com/a.git", "title": "A", "account": "a", "token": marker}
    return {
        **{f"{block}.overrides": note for block in overrides},
        **{f"monitoring.overrides.{chart}": note for chart in ("loki", "promtail", "minio")},
        "backup": {"repository": "s3:example.com/a", "password": marker, "schedule": "0 0 30 2 *"},
        "backup.environment": {"KEY": marker},
        "conda_store.extra_config": f"note = '{marker}'",
        "conda_store.extra_settings.CondaStore": note,
        "dns.cloudflare_token": marker,
        "external_container_reg.secret_access_key": marker,
        "jupyterlab.gallery_settings.exhibits": [exhibit],
        "jupyterlab.initial_repositories": [{"a": f"https://a:{marker}@example.com/a.git"}],
        "patches.ingress.Deployment/traefik.metadata.annotations": note,
        "security.authentication.config": {"client_id": "id", "client_secret": marker},
        "security.keycloak.initial_root_password": marker,
    }


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    settings = YAML(typ="safe").load(VARIANTS["full"]) | {"registry_mirror": MIRROR}
    settings["helm_extensions"][0]["overrides"] |= {"persistence": {"enabled": True}, "a": "marker"}
    settings["tf_extensions"][1]["private"] = False
    settings["jupyterlab.share_gallery_tokens"] = True
    settings["certificate"] = BY_DNS
    settings["groups"] = {"genomics": {"role": "developer", "shared_directory": True}}
    settings["security.authentication.type"] = "GitHub"
    checkout = Checkout(tmp_path_factory.mktemp("everything"), settings | secrets("marker-first"))
    checkout.run("repot", "deploy", "--yes")
    return checkout


def test_second_plan_is_empty(everything):
    assert everything.json("plan")["steps"] == []


def test_no_command_shows_or_stores_a_secret_even_as_it_changes(everything):
    folder = everything.folder
    for command in ("validate", "config", "render", "images", "prepare", "status", "outputs"):
        everything.json(command)
    for command in (["doctor"], ["support"], ["secret", "list"], ["recover", "--dry-run"]):
        everything.run("repot", *command)
    with everything.trying(secrets("marker-second")):
        planned = everything.run("repot", "plan", "--format", "markdown").stdout

    bundle = zipfile.ZipFile(folder / "nebari-support-logs.zip")
    files = [each for each in folder.rglob("*") if each.is_file() and each != everything.config]
    contents = {
        **{name: bundle.read(name) for name in bundle.namelist()},
        **{it: readable(it.read_bytes()) for it in files},
        **{text: text.encode() for text in everything.printed},
    }
    assert "metadata.annotations.note" in planned
    assert [name for name, it in contents.items() if re.search(b"marker|bWFya2Vy", it)] == []


def test_commands_on_the_pages_for_operators_run_as_written(everything):
    pages = "".join((ROOT / f"docs/{page}.md").read_text() for page in ("people", "operating"))
    lines = "".join(re.findall(r"(?s)```sh\n(.*?)```", pages)).splitlines()
    # These ask a question or need a running hub, and have their tests on the running platform.
    left_out = re.compile("import-users|disable-user|--notebook")
    script = "\n".join(line for line in lines if not left_out.search(line))
    first_password = {"REPOT_USER_PASSWORD": "only until she signs in"}

    printed = everything.run("sh", "-ec", script, environment=first_password).stdout

    (exported,) = json.loads((everything.folder / "users.json").read_text())["users"]
    assert exported["username"] == "ada"
    assert "marker-first" in printed.splitlines()


def test_home_and_environments_are_in_ceph_and_outlast_their_claims(everything, core):
    shares = {name: it for name, it in claims(core).items() if name.endswith("-dev-share")}
    volumes = [core.read_persistent_volume(each.spec.volume_name).spec for each in shares.values()]

    assert shares.keys() == {"jupyterhub-dev-share", "conda-store-dev-share"}
    assert {it.csi.driver for it in volumes} == {"dev.cephfs.csi.ceph.com"}
    assert {it.persistent_volume_reclaim_policy for it in volumes} == {"Retain"}


def test_pods_pull_only_from_the_mirror_and_what_is_listed(everything, core):
    pods = [each.spec for each in core.list_pod_for_all_namespaces().items]
    pulled = {it.image for pod in pods for it in (*(pod.init_containers or ()), *pod.containers)}
    listed = {each["reference"] for each in everything.json("images")["images"]}

    assert pulled - listed == {"placeholder"}
    assert [each for each in listed if not each.startswith(f"{MIRROR}/")] == []


def test_renamed_chart_is_kept_and_one_without_its_former_name_is_refused(everything):
    (chart,) = everything.settings["helm_extensions"]
    renamed = chart | {"name": "reports"}

    with everything.trying({"helm_extensions": [renamed]}):
        refused = everything.json("plan", "--only", "services", status=3)
    with everything.trying({"helm_extensions": [renamed | {"former_names": [chart["name"]]}]}):
        kept = everything.json("plan", "--only", "services")

    assert [each["data"] for each in refused["steps"] if each["data"]] == ["chart-example-chart"]
    assert summary(kept) == {("update", "Secret", "config-copy-yaml")}


def test_chart_is_added_and_then_removed_with_consent(everything):
    (chart,) = everything.settings["helm_extensions"]
    second = chart | {"name": "spare", "overrides": {}}

    with everything.trying({"helm_extensions": [chart, second]}):
        everything.run("repot", "deploy", "--yes", "--only", "services")
    removed = everything.json("deploy", "--yes", "--only=services", "--allow-data-loss=chart-spare")

    assert ("delete", "Release", "chart-spare") in summary(removed)


def test_teardown_gets_past_rooks_finalizers_and_leaves_no_volume(everything, core):
    everything.run("repot", "destroy", "--yes", "--delete-data")

    assert core.list_persistent_volume().items == []
    assert "dev" not in {each.metadata.name for each in core.list_namespace().items}
