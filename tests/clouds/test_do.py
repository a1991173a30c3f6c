"""The driver's part of DigitalOcean, against loopback fakes of its API and of Spaces."""

import pytest

from repot.clients import wait
from repot.clouds.do import orphans as do_leftovers
from repot.clouds.do.cloud import DigitalOceanCloud
from repot.clouds.registry import search_for
from repot.commands.recover.discovery import seed
from repot.config import load_config
from repot.errors import RefusedError, RepotError
from repot.model.clouds.digital_ocean import CLUSTER, INLINE_TAG, NODE_POOL, VERSION_KEY
from repot.state.stack_state import StackState
from tests import support
from tests.clouds.findings import errors
from tests.clouds.small_fakes import KEY, SECRET, JsonApi, s3_service, serving
from tests.support import REMOVED

do = DigitalOceanCloud()

TOKEN, CLUSTERS = "api-token-marker", "GET /v2/kubernetes/clusters"
OURS = {"name": "demo-dev", "region": "nyc3", "nodePool": {"name": "general"}}
STATE = StackState({"urn": {"type": CLUSTER, "custom": True, "id": "c1"}})


def cluster(id_="c1", name="demo-dev", state="running", **more):
    pools = [
        {"id": "p0", "name": "general", "tags": [INLINE_TAG]},
        {"id": "p1", "name": "user", "tags": None},
    ]
    usual = {"region": "nyc3", "version": "1.33.1-do.0", "endpoint": "https://doks.example.com"}
    usual["vpc_uuid"] = "v1"
    return {"id": id_, "name": name, "status": {"state": state}, "node_pools": pools} | usual | more


def having(api, *clusters):
    """One on each page."""

    def page(query):
        number = int(query["page"])
        pages = {"next": "more"} if number < len(clusters) else {}
        return {"kubernetes_clusters": clusters[number - 1 : number], "links": {"pages": pages}}

    api.routes[CLUSTERS] = page


@pytest.fixture(scope="module")
def config():
    return load_config(support.example_path("do"))


@pytest.fixture(autouse=True)
def api(monkeypatch):
    account = {"account": {"uuid": "person", "team": {"uuid": "team-1"}}}
    with serving(JsonApi({"GET /v2/account": account})) as api:
        monkeypatch.setenv("DIGITALOCEAN_API_URL", api.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("DIGITALOCEAN_TOKEN", raising=False)
        monkeypatch.setenv("DIGITALOCEAN_ACCESS_TOKEN", TOKEN)
        having(api, cluster("c0", "other-dev"), cluster())
        yield api


@pytest.fixture
def spaces(monkeypatch, tmp_path):
    with s3_service(monkeypatch, tmp_path) as service:
        monkeypatch.setenv("SPACES_ENDPOINT_URL", service.url)
        yield service


def test_target_is_the_team_which_doctl_must_lead_to_as_well(config, api, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RepotError, match=r"doctl.* is not on PATH"):
        do.target(config)
    doctl = tmp_path / "doctl"
    doctl.write_text('#!/bin/sh\necho "{\\"team\\": {\\"uuid\\": \\"$TEAM\\"}}"\n')
    doctl.chmod(0o755)
    monkeypatch.setenv("TEAM", "team-2")
    with pytest.raises(RepotError, match="not signed in to the team team-1"):
        do.target(config)
    monkeypatch.setenv("TEAM", "team-1")

    assert do.target(config) == {"DigitalOcean team": "team-1"}
    assert api.headers["Authorization"] == f"Bearer {TOKEN}"


@pytest.mark.parametrize(
    ("given", "missing"),
    [
        ("SPACES_ACCESS_KEY_ID", "SPACES_SECRET_ACCESS_KEY"),
        ("SPACES_SECRET_ACCESS_KEY", "SPACES_ACCESS_KEY_ID"),
    ],
)
def test_missing_credentials_are_named_and_the_one_that_is_set_is_not_shown(
    config, spaces, monkeypatch, given, missing
):
    monkeypatch.delenv("DIGITALOCEAN_ACCESS_TOKEN")
    monkeypatch.setenv(given, "value-marker")

    for call, named in ((do.target, "DIGITALOCEAN_TOKEN"), (do.nebari_states, missing)):
        with pytest.raises(RepotError, match=named) as error:
            call(config)
        assert "marker" not in str(error.value)


@pytest.mark.parametrize(("token", "status"), [(TOKEN, 401), (TOKEN, 403), (f"{TOKEN}\nx", 200)])
def test_bad_token_is_named_by_its_variable(config, api, monkeypatch, token, status):
    monkeypatch.setenv("DIGITALOCEAN_TOKEN", token)
    api.routes[CLUSTERS] = status

    with pytest.raises(RepotError, match="DIGITALOCEAN_TOKEN") as error:
        do.existing_cluster(config)

    assert TOKEN not in str(error.value)


def test_newest_version_is_looked_up_only_if_none_is_given(config, api, write_config):
    slugs = ("1.9.11-do.0", "1.34.1-do.10", "1.34.1-do.2")
    api.routes["GET /v2/kubernetes/options"] = {
        "options": {"versions": [{"slug": each} for each in slugs]}
    }
    open_ = load_config(write_config("do", {VERSION_KEY: REMOVED}))

    assert (do.look_up(config), api.calls) == ({}, [])
    assert do.look_up(open_) == {VERSION_KEY: "1.34.1-do.10"}
    assert do.assume(open_).keys() == do.running_values(open_).keys() == {VERSION_KEY}


@pytest.mark.parametrize(
    ("offered", "target"),
    [
        (["1.34.9-do.0", "1.34.10-do.0", "1.33.2-do.0"], "1.34.10-do.0"),
        (["1.33.2-do.0", "1.33.5-do.1"], "1.33.5-do.1"),
        ([], None),
    ],
)
def test_upgrade_goes_where_digitalocean_lets_this_cluster_go(config, api, offered, target):
    upgrades = [{"slug": each} for each in offered] or None
    api.routes[f"{CLUSTERS}/c1/upgrades"] = {"available_upgrade_versions": upgrades}

    assert do.upgrade_version(config) == target


def test_upgrade_is_awaited(config, api, monkeypatch):
    live = cluster(state="upgrading")
    having(api, live)
    monkeypatch.setattr(
        "repot.clients.wait.pause", lambda _: live["status"].update(state="running")
    )

    do.await_cluster(config)

    assert live["status"] == {"state": "running"}


def test_retired_version_unknown_size_and_droplet_limit_are_found_together(config, api):
    size = {"slug": "g-8vcpu-32gb", "vcpus": 8, "memory": 32768, "available": True}
    api.routes |= {
        "GET /v2/kubernetes/options": {"options": {"versions": [{"slug": "1.36.1-do.0"}]}},
        "GET /v2/sizes": {"sizes": [size | {"regions": ["nyc3"]}]},
        "GET /v2/account": {"account": {"droplet_limit": 3}},
        "GET /v2/droplets": {"droplets": [], "meta": {"total": 3}},
    }

    found = errors(do.preflight(config).of_new_cluster())

    assert "one of: 1.36.1-do.0" in found["kubernetes_version"]
    assert "does not offer" in found["node_groups.user.instance"]
    assert "which has 0 free" in found["node_groups.general"]


def test_cluster_is_known_by_its_id_and_a_failed_listing_is_not_absence(config, api):
    assert "demo-dev in nyc3" in do.existing_cluster(config)
    having(api, cluster(name="renamed"))
    assert do_leftovers.cluster_exists(config, STATE)
    having(api, cluster(state="deleting"))
    assert not do_leftovers.cluster_exists(config, STATE)
    having(api, cluster("c2"))
    with pytest.raises(RefusedError, match="not this deployment's"):
        do_leftovers.cluster_exists(config, STATE)
    api.routes[CLUSTERS] = 404
    with pytest.raises(RepotError, match="answered 404"):
        do_leftovers.cluster_exists(config, STATE)


def test_only_the_clusters_load_balancers_are_deleted_and_disks_only_listed(config, api):
    tags = {"ours": ["k8s:c1"], "others": ["k8s:c0"], "orphan": ["k8s:c9"], "plain": None}
    api.routes |= {
        f"{CLUSTERS}/c1/destroy_with_associated_resources": {
            "load_balancers": [{"id": "lb1", "name": "a1"}],
            "volumes": [{"id": "ours", "name": "pvc-1"}],
        },
        "DELETE /v2/load_balancers/lb1": 204,
        "GET /v2/volumes": {"volumes": [{"id": it, "name": it, "tags": tags[it]} for it in tags]},
    }

    do_leftovers.delete_load_balancers(config, STATE)

    assert [each.id for each in do_leftovers.disks(config)] == ["ours", "orphan"]
    assert [it for it in api.calls if not it.startswith("GET")] == ["DELETE /v2/load_balancers/lb1"]


def test_crashed_creation_is_found_once_it_has_ended(config, api, monkeypatch):
    having(api, cluster(state="provisioning"))
    monkeypatch.setattr(wait, "pause", lambda seconds: having(api, cluster()))
    credentials = {"certificate_authority_data": "Q0E=", "token": "week-long"}
    api.routes[f"{CLUSTERS}/c1/credentials"] = credentials
    search = search_for("digitalocean", config, {})

    entry = seed(CLUSTER, OURS, search.find(CLUSTER, OURS), ())

    assert entry["id"] == "c1"
    assert entry["outputs"]["kubeConfigs"] == [{"clusterCaCertificate": "Q0E="}]
    assert entry["outputs"]["vpcUuid"] == "v1"
    assert search.find(NODE_POOL, {"clusterId": "c1", "name": "user"}).id == "p1"
    assert search.find(NODE_POOL, {"clusterId": "c1", "name": "general"}) is None
    assert search.find(CLUSTER, OURS | {"name": "absent"}) is None


@pytest.mark.parametrize(
    ("live", "said"),
    [
        (cluster(state="error"), "as failed"),
        (cluster(region="fra1"), "is in fra1"),
        (cluster(node_pools=[{"name": "batch", "tags": [INLINE_TAG]}]), "is on batch"),
    ],
)
def test_cluster_that_is_not_as_declared_is_not_taken(config, api, live, said):
    having(api, live)

    with pytest.raises(RepotError, match=said):
        search_for("digitalocean", config, {}).find(CLUSTER, OURS)


def test_state_is_in_the_nearest_spaces_and_each_team_has_its_own(api, write_config, monkeypatch):
    monkeypatch.delenv("SPACES_ENDPOINT_URL", raising=False)
    config = load_config(write_config("do", {"digital_ocean.region": "nyc1"}))

    assert do.default_state_url(config) == (
        "s3://repot-state-demo-dev-24d2abcc?endpoint=https://nyc3.digitaloceanspaces.com"
        "&region=nyc3&s3ForcePathStyle=true"
    )
    api.routes["GET /v2/account"] = {"account": {"team": {"uuid": "team-2"}}}
    assert "24d2abcc" not in do.default_state_url(config)


def test_store_is_made_once_private_and_versioned(config, spaces):
    do.create_state_store(config)
    made = list(spaces.writes)
    do.create_state_store(config)

    (settings,) = spaces.settings.values()
    assert spaces.writes == made
    assert settings.keys() == {"acl", "versioning"}
    assert (settings["acl"], b"Enabled" in settings["versioning"]) == ("private", True)


def test_old_versions_expire_beside_the_rules_that_the_store_has(config, spaces):
    do.create_state_store(config)
    (settings,) = spaces.settings.values()
    settings["lifecycle"] = (
        b"<LifecycleConfiguration><Rule><ID>theirs</ID><Status>Enabled</Status>"
        b"<Filter><Prefix>logs/</Prefix></Filter><Expiration><Days>7</Days></Expiration>"
        b"</Rule></LifecycleConfiguration>"
    )

    assert [do.expire_state_versions(config) for _ in range(2)] == [True, False]

    _, theirs, ours = settings["lifecycle"].split(b"<Rule>")
    assert b"<Prefix>logs/</Prefix>" in theirs
    assert b"<Expiration><Days>7</Days></Expiration>" in theirs
    assert b"<NoncurrentDays>90</NoncurrentDays>" in ours
    assert b"<Expiration>" not in ours  # That would delete the state itself.


def test_strangers_bucket_of_the_same_name_is_not_used(config, spaces):
    name = "repot-state-demo-dev-24d2abcc"
    spaces.buckets[name], spaces.strangers = {}, {name}

    with pytest.raises(RepotError, match="BucketAlreadyExists"):
        do.create_state_store(config)


def test_nebaris_states_are_read_with_nebaris_keys(config, spaces, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "a-key-for-aws")
    monkeypatch.setenv("SPACES_ACCESS_KEY_ID", KEY)
    monkeypatch.setenv("SPACES_SECRET_ACCESS_KEY", SECRET)
    spaces.buckets["demo-dev-terraform-state"] = {
        "terraform/demo-dev/02-infrastructure.tfstate": b"ours",
        "terraform/other-dev/02-infrastructure.tfstate": b"another's",
    }

    store = do.nebari_states(config)

    assert [(it.stage, it.content) for it in store.states] == [("02-infrastructure", b"ours")]
    assert spaces.writes == []
    monkeypatch.setenv("SPACES_ACCESS_KEY_ID", "revoked-marker")
    with pytest.raises(RepotError, match="InvalidAccessKeyId to the keys in SPACES_") as error:
        do.nebari_states(config)
    assert "marker" not in str(error.value)
