"""One deployment's life on AWS, with every command cut short. Each test goes on from the last."""

import random
import time
from collections import Counter
from contextlib import suppress

import boto3
import psutil
import pytest
from kubernetes import watch

from repot.deployment.open import open_deployment
from repot.model.properties import reveal
from repot.model.stages import STAGES
from tests.live.checkout import ROOT_PASSWORD, summary
from tests.live.keycloak import Keycloak
from tests.live.relay import Relay
from tests.live.running import SEED, VICTIMS, Running, alive

pytestmark = [pytest.mark.live, pytest.mark.full]

STEP = r": (created|updated|deleted) "
DESTROY, KEEP = ("destroy", "--yes", "--delete-data"), ("destroy", "--yes", "--keep-data")


def deploy(stage):
    return "deploy", "--yes", "--only", stage


def annotated(stage, *names):
    patch = {"metadata": {"annotations": {"edited": "yes"}}}
    return {f"patches.{stage}": dict.fromkeys(names, patch)}


# Each command, the most steps that it may finish before the kill, and an edit to make first.
EARLY = [
    (deploy("cluster"), 8, {}),
    (DESTROY, 20, {}),
    (deploy("cluster"), 26, {}),
    (deploy("addons"), 1, {}),
    (deploy("storage"), 3, {}),
    (deploy("ingress"), 6, {}),
    (DESTROY, 12, {}),
    (deploy("cluster"), 20, {}),
    (deploy("addons"), 8, {}),
    (deploy("ingress"), 4, {}),
    (deploy("storage"), 1, {}),
    (deploy("identity"), 3, {}),
    (deploy("ingress"), 1, annotated("ingress", "Deployment/traefik", "ServiceAccount/traefik")),
    (deploy("services"), 130, {}),
]
LATE = [(KEEP, 45, {}), (deploy("services"), 45, {}), (DESTROY, 200, {})]


def points(commands, first):
    for number, (command, most, edit) in enumerate(commands, first):
        draw = random.Random(f"{SEED}-{number}")
        steps, delay = draw.randint(1, most), draw.uniform(0, 0.1)
        victims = list(VICTIMS)[(SEED + number) % len(VICTIMS)]
        name = f"{command[0]} {command[-1].lstrip('-')} after {steps} steps, {victims}"
        yield pytest.param(command, edit, steps, delay, victims, id=f"{number} {name}")


class Life:
    def __init__(self, checkout, core):
        self.checkout, self._core = checkout, core

    def states(self):
        with pytest.MonkeyPatch.context() as patch:
            for name, value in self.checkout.environment.items():
                patch.setenv(name, value)
            return open_deployment(self.checkout.config).backend.states

    def data(self):
        """What identifies each piece of data, and each generated secret."""
        core, found = self._core, {}
        self._last_states = self.states()
        for each in core.list_namespaced_persistent_volume_claim("dev").items:
            found["claim", each.metadata.name] = each.metadata.uid
        for each in core.list_namespace().items:
            found["namespace", each.metadata.name] = each.metadata.uid
        for each in boto3.client("efs").describe_file_systems()["FileSystems"]:
            found["file system", each["CreationToken"]] = each["FileSystemId"]
        for name in (eks := boto3.client("eks")).list_clusters()["clusters"]:
            found["cluster", name] = eks.describe_cluster(name=name)["cluster"]["createdAt"]
        for kind in ("groups", "clients"):
            for each in self._in_realm(f"/{kind}"):
                found[kind, each.get("clientId") or each["name"]] = each["id"]
        for state in self._last_states.values():
            for urn, each in state.managed.items():
                outputs = reveal(each.get("outputs", {}))
                if value := outputs.get("result") or outputs.get("privateKeyPem"):
                    found["secret", urn] = value
        return found

    def duplicates(self):
        """What exists twice, or without the state knowing it."""
        known = {each["id"] for it in self._last_states.values() for each in it.managed.values()}
        steps = Counter(
            (flow["alias"], each.get("providerId"))
            for flow in self._in_realm("/authentication/flows")
            if not flow["builtIn"]
            for each in self._in_realm(f"/authentication/flows/{flow['alias']}/executions")
        )
        return [*sorted(set(on_aws()) - known), *(step for step, n in steps.items() if n > 1)]

    def _in_realm(self, path):
        if not self._last_states["identity"].outputs:
            return []
        keycloak = Keycloak("root", ROOT_PASSWORD)
        has_realm = "nebari" in [each["realm"] for each in keycloak.call("GET", "")]
        return keycloak.call("GET", f"/nebari{path}") if has_realm else []

    def recover_and_rerun(self, command, before, spared=()):
        checkout = self.checkout
        repairs = checkout.json("recover", "--yes")["repairs"]
        print("Repairs:", *(each["message"] for each in repairs), sep="\n  ")
        assert [each for each in alive(spared) if "pulumi" in each[0]] == []
        before = {} if command == DESTROY else self.data() | before

        checkout.json(*command)

        after = self.data()
        assert self.duplicates() == []
        assert not any(state.pending for state in self._last_states.values())
        if command == DESTROY:
            assert [it for it in STAGES if self._last_states[it].resources] == []
            assert {kind for kind, _ in after}.isdisjoint({"file system", "cluster", "secret"})
            return repairs
        assert [key for key in before if after.get(key) != before[key]] == []
        if command == KEEP:
            assert checkout.json(*command)["steps"] == []
        else:
            assert summary(checkout.json("plan", *command[2:])) == set()
        return repairs


def on_aws():
    ec2, iam, efs = boto3.client("ec2"), boto3.client("iam"), boto3.client("efs")
    default = {each["VpcId"] for each in ec2.describe_vpcs()["Vpcs"] if each["IsDefault"]}
    for kind in ("Vpc", "Subnet", "RouteTable", "InternetGateway"):
        plural = {"RouteTable": "route_tables", "InternetGateway": "internet_gateways"}
        for each in getattr(ec2, f"describe_{plural.get(kind, kind.lower() + 's')}")()[f"{kind}s"]:
            places = {it.get("VpcId") for it in (each, *each.get("Attachments", ()))}
            is_main = any(it["Main"] for it in each.get("Associations", ()))
            if not (places & default or is_main):
                yield each[f"{kind}Id"]
    yield from (each["RoleName"] for each in iam.list_roles()["Roles"])
    yield from (each["Arn"] for each in iam.list_policies(Scope="Local")["Policies"])
    for system in efs.describe_file_systems()["FileSystems"]:
        targets = efs.describe_mount_targets(FileSystemId=system["FileSystemId"])["MountTargets"]
        yield from (system["FileSystemId"], *(each["MountTargetId"] for each in targets))


@pytest.fixture(scope="module")
def life(undeployed, core):
    return Life(undeployed, core)


def kill_and_recover(life, command, edit, steps, delay, victims):
    life.checkout.edit(edit)
    before = {} if command == DESTROY else life.data()
    with Running(life.checkout, *command) as run:
        run.until(STEP, steps)
        time.sleep(delay)
        spared = run.kill(victims)
    life.recover_and_rerun(command, before, spared)


@pytest.mark.parametrize(("command", "edit", "steps", "delay", "victims"), list(points(EARLY, 1)))
def test_killed_command_is_recovered(life, command, edit, steps, delay, victims):
    kill_and_recover(life, command, edit, steps, delay, victims)


def test_kill_during_the_hubs_upgrade_blocks_deploys_until_one_recover(life, core):
    life.checkout.edit({"theme.jupyterhub.hub_title": "Cut short"})
    before, command = life.data(), deploy("services")
    upgrading = {"label_selector": "status=pending-upgrade", "timeout_seconds": 300}
    from_cache = {"resource_version": "0"}  # A watch from the newest can time out at once.
    with Running(life.checkout, *command) as run:
        run.until("services: deploying")
        next(watch.Watch().stream(core.list_namespaced_secret, "dev", **from_cache, **upgrading))
        run.kill("everything")

    refusal = life.checkout.run("repot", *command, status=3).stderr
    repairs = life.recover_and_rerun(command, before)

    assert "repot recover" in refusal
    assert {"lock", "operation", "release"} <= {each["kind"] for each in repairs}
    assert summary(life.checkout.json("plan")) == set()


@pytest.mark.parametrize(
    ("hosts", "edit"),
    [
        pytest.param(r"CONNECT \S*\.gr7\.", "one", id="API server"),
        pytest.param(r"CONNECT \S*\bs3[.-]", "two", id="state store"),
    ],
)
def test_deploy_that_is_cut_off_is_recovered(life, hosts, edit):
    # The account is made anew, and then its binding and the Deployment follow.
    renamed = {"ServiceAccount/traefik": {"metadata": {"name": f"traefik-{edit}"}}}
    life.checkout.edit({"patches.ingress": renamed})
    before, command = life.data(), deploy("ingress")
    with Relay() as relay, Running(life.checkout, *command, environment=relay.environment) as run:
        run.until(STEP + "|: replaced ")
        with relay.cut(hosts), suppress(psutil.TimeoutExpired):
            run.process.wait(20)  # A provider waits much longer for a server to come back.
        status = run.status()

    assert relay.dropped
    assert status in (0, 1)
    assert "Traceback" not in run.said
    life.recover_and_rerun(command, before)


@pytest.mark.parametrize(
    ("command", "edit", "steps", "delay", "victims"), list(points(LATE, len(EARLY) + 1))
)
def test_killed_teardown_and_redeploy_are_recovered(life, command, edit, steps, delay, victims):
    kill_and_recover(life, command, edit, steps, delay, victims)
