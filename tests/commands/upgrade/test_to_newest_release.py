"""`upgrade` from release 2026.3 to 2027.1, on the engine in memory."""

import pytest

import repot
from repot.config.lock import read_lock
from repot.model.conda_store import SERVER, WORKER
from repot.model.upgrades import FINISH, PARTS
from tests import support
from tests.memory.platform import Platform
from tests.upgraded import OLDER_CRDS, differences

pytestmark = pytest.mark.full

OLD_KEYCLOAK = "keycloak-keycloakx"
LOSSES = {"monitoring": ["logs-loki", "logs-minio"]}


@pytest.fixture(scope="module")
def first_deployed(tmp_path_factory):
    platform = Platform.deployed(tmp_path_factory.mktemp("deployed"), support.example("existing"))
    # Here, a chart has no objects.
    labels = {"app": OLD_KEYCLOAK}
    pods = {"replicas": 1, "selector": {"matchLabels": labels}, "serviceName": "", "template": {}}
    metadata = {"name": OLD_KEYCLOAK, "namespace": "dev"}
    platform.cluster.apply(
        {"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": metadata, "spec": pods}
    )
    return platform


def take(platform, step=None, **options):
    return repot.upgrade(platform.config, step=step, skip_backup=True, **options)


def replicas(platform, *names):
    found = {
        key[2]: it
        for key, it in platform.cluster.objects.items()
        if "replicas" in it.get("spec", {})
    }
    return [found[name]["spec"]["replicas"] for name in names]


def test_every_step_leads_to_what_a_new_deployment_declares(platform):
    home = platform.cluster.disk_of("jupyterhub-dev-share")

    for step in (*PARTS, FINISH):
        if step in LOSSES:
            with pytest.raises(repot.PlanRefusedError, match=LOSSES[step][0]):
                take(platform)
        assert take(platform, allow_data_loss=LOSSES.get(step, ())).step.name == step

    assert repot.upgrade_steps(platform.config) == []
    assert repot.plan(platform.config).steps == ()
    assert platform.cluster.disk_of("jupyterhub-dev-share") == home
    kept = {"argo_workflows.enabled": True}
    assert platform.settings == support.edited(support.example("existing"), support.NEWEST | kept)
    assert differences(platform.config) == OLDER_CRDS


def test_service_is_stopped_for_its_copy_and_runs_on_as_it_was_if_that_fails(platform):
    sizes = []

    def fail(*_):
        sizes.append(replicas(platform, OLD_KEYCLOAK))
        return 1, "Lost or changed: a user"

    platform.cluster.job_outcome = fail
    with pytest.raises(repot.RepotError, match=r"(?s)Lost or changed.*runs Keycloak on its old"):
        take(platform)

    assert (sizes, replicas(platform, OLD_KEYCLOAK)) == ([[0]], [1])
    assert not read_lock(platform.config).has_taken("identity")
    assert "Deployment/keycloak-server" not in platform.labels("identity")


def test_switch_that_fails_is_taken_back_and_the_next_run_copies_again(platform):
    take(platform, "identity")

    def break_the_switch(*_):
        platform.world.failing = Once("demo-dev.services")
        return 0, ""

    platform.cluster.job_outcome = break_the_switch
    with pytest.raises(repot.RepotError, match="runs conda-store on its old"):
        take(platform)
    assert not read_lock(platform.config).has_taken("conda-store")
    assert replicas(platform, SERVER, WORKER) == [1, 1]

    platform.cluster.job_outcome = lambda *_: (0, "")
    platform.cluster.jobs_run.clear()
    take(platform)
    assert platform.cluster.jobs_run
    assert read_lock(platform.config).has_taken("conda-store")


def test_run_that_is_cut_short_after_its_switch_never_overwrites_the_copy(platform, monkeypatch):
    with monkeypatch.context() as patch:

        def interrupt_the_switch(*_):
            patch.setattr("repot.commands.upgrade.runner.deploy", interrupt)
            return 0, ""

        platform.cluster.job_outcome = interrupt_the_switch
        with pytest.raises(KeyboardInterrupt):
            take(platform)
    repot.recover(platform.config)
    assert replicas(platform, OLD_KEYCLOAK) == [0]
    platform.cluster.jobs_run.clear()

    take(platform)

    assert platform.cluster.jobs_run == []
    assert "Deployment/keycloak-server" in platform.labels("identity")


def test_going_back_from_a_data_move_needs_consent(platform):
    take(platform, "identity")

    with pytest.raises(repot.RefusedError, match="--allow-data-loss identity"):
        take(platform, "identity", back=True)
    take(platform, "identity", back=True, allow_data_loss=["identity"])

    assert "Release/keycloak" in platform.labels("identity")
    assert repot.upgrade_steps(platform.config)[0].name == "identity"


def test_key_that_a_step_cannot_honour_stops_that_step_and_no_earlier_one(platform):
    platform.edit({"monitoring.overrides.promtail": {"a": 1}})
    events = []
    take(platform, dry_run=True, on_event=events.append)
    assert any("before the step monitoring" in event.message for event in events)

    platform.edit({"security.keycloak.overrides": {"replicas": 1}})
    with pytest.raises(repot.RefusedError, match=r"security.keycloak.overrides.*patches"):
        take(platform, dry_run=True)


def interrupt(*_, **__):
    raise KeyboardInterrupt


class Once(set):
    """A set that loses a member when it is asked for it."""

    def __init__(self, member):
        super().__init__([member])

    def __contains__(self, member):
        found = super().__contains__(member)
        self.discard(member)
        return found
