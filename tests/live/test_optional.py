"""A new deployment with every optional feature, from its first deploy to its end."""

import pytest
from ruamel.yaml import YAML

from tests.live.checkout import Checkout, summary
from tests.live.workloads import claims
from tools.legacy.launcher import VARIANTS

pytestmark = [pytest.mark.live, pytest.mark.full]

MIRROR = "mirror.example.com/nebari"


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    settings = YAML(typ="safe").load(VARIANTS["full"]) | {"registry_mirror": MIRROR}
    settings["helm_extensions"][0]["overrides"]["persistence"] = {"enabled": True}
    checkout = Checkout(tmp_path_factory.mktemp("everything"), settings)
    checkout.run("repot", "deploy", "--yes")
    return checkout


def test_second_plan_is_empty_and_nothing_printed_is_secret(everything):
    assert everything.json("plan")["steps"] == []
    assert [text for text in everything.printed if "marker" in text] == []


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


def test_teardown_gets_past_rooks_finalizers_and_leaves_no_volume(everything, core):
    everything.run("repot", "destroy", "--yes", "--delete-data")

    assert core.list_persistent_volume().items == []
    assert "dev" not in {each.metadata.name for each in core.list_namespace().items}
