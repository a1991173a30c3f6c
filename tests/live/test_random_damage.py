"""Random damage, edits, plain Pulumi commands and kills, with the messages' advice followed.

`DAMAGE_SEEDS=30` runs thirty sequences, one after the other on one deployment.
"""

import os
import random
import re
import subprocess

import pytest

from repot.deployment.open import open_deployment
from repot.model.properties import reveal, urn_name
from repot.state.store import folder_of
from tests.live.running import VICTIMS, Running
from tests.live.workloads import claims, delete_claim

pytestmark = [pytest.mark.live, pytest.mark.full]

SEEDS = range(
    int(os.environ.get("DAMAGE_FIRST_SEED", "1")), int(os.environ.get("DAMAGE_SEEDS", "3")) + 1
)
# Not Keycloak's own, since the sandbox's Keycloak cannot get its data back from a disk.
CLAIMS = {
    "traefik-ingress-certs": "ingress",
    "nfs-server-nfs-storage": "storage",
    "jupyterhub-dev-share": "storage",
    "hub-db-dir": "services",
    "nebari-conda-store-storage": "services",
}
OBJECTS = {
    "service/nebari-traefik-internal": "ingress",
    "service/nfs-server-nfs": "storage",
    "deployment/nfs-server-nfs": "storage",
    "service/nebari-conda-store-nfs": "services",
    "secret/conda-store-secret": "services",
}
SCRATCH = {
    "spec": {"template": {"spec": {"volumes": [{"name": "nfs-export-fast", "emptyDir": {}}]}}}
}
LOSSY_EDITS = [
    ("storage", {"patches.storage": {"Deployment/home-server": SCRATCH}}),
    ("storage", {"storage.shared_filesystem": "1Gi"}),
    (
        "ingress",
        {
            "patches.ingress": {
                "PersistentVolumeClaim/traefik-certificates": {"metadata": {"name": "b"}}
            }
        },
    ),
    ("services", {"jupyterhub.overrides.hub.db.type": "sqlite-memory"}),
    ("services", {"conda_store.extra_settings": {"CondaStore": {"database_url": "sqlite://"}}}),
]
STAGES = ("ingress", "storage", "ingress", "storage", "services")  # The last is the slowest.


class Operator:
    """Does harm at random, and then does as the messages say."""

    def __init__(self, platform, core, seed):
        self.platform, self.core, self.chance = platform, core, random.Random(seed)
        self.stages, self.done, self.said = set(), [], ""
        self.consented, self.is_state_damaged = set(), False
        self.sound_settings = platform.settings

    def act(self):
        by_hand = [self.delete_claim, self.delete_claim, self.delete_object, self.edit]
        with_state = [self.run_pulumi, self.run_pulumi, self.kill_deploy, self.damage_state]
        self.chance.choice(by_hand if self.is_state_damaged else by_hand + with_state)()

    def note(self, stage, what):
        self.stages.add(stage)
        self.done.append(f"{stage}: {what}")

    def delete_claim(self):
        name = self.chance.choice(sorted(CLAIMS))
        self.note(CLAIMS[name], f"delete the claim {name}")
        if name in claims(self.core):
            delete_claim(self.core, name)

    def delete_object(self):
        name = self.chance.choice(sorted(OBJECTS))
        self.note(OBJECTS[name], f"delete {name}")
        self.platform.run("kubectl", "delete", name, "-n", "dev", "--ignore-not-found")

    def edit(self):
        stage, changes = self.chance.choice(LOSSY_EDITS)
        self.note(stage, f"edit {changes}")
        self.platform.edit(changes)

    def run_pulumi(self):
        stage = self.chance.choice(sorted(self.stages) or STAGES)
        command = self.chance.choice(["refresh", "refresh", "destroy", "state unprotect --all"])
        if command == "destroy" and any("unprotect" in each for each in self.done):
            return  # Taking the protection off and then destroying is consent.
        self.note(stage, f"pulumi {command}")
        place = self.platform.prepared
        self.run(
            "pulumi",
            *command.split(),
            "--yes",
            f"--stack=demo-dev.{stage}",
            cwd=place["directory"],
            variables=place["environment"],
        )

    def kill_deploy(self):
        victims, line = (
            self.chance.choice(sorted(VICTIMS)),
            self.chance.choice(["deploying", "updated"]),
        )
        self.note("ingress", f"kill {victims} at {line}")
        patch = {"metadata": {"annotations": {"note": str(self.chance.random())}}}
        patches = self.platform.settings.get("patches", {}).get("ingress", {})
        self.platform.edit(
            {
                "patches.ingress": patches
                | dict.fromkeys(("ServiceAccount/traefik", "Deployment/traefik"), patch)
            }
        )
        with Running(self.platform, "deploy", "--yes", "--only=ingress") as running:
            if any(line in each for each in running.process.stdout):  # Or it was refused.
                running.kill(victims)

    def damage_state(self):
        stage = self.chance.choice(STAGES)
        if any("kill" in each for each in self.done):
            return  # An engine that was spared may still be writing.
        self.note(stage, "cut its state short")
        store = folder_of(self.platform.settings["state"]["url"])
        os.truncate(store / f".pulumi/stacks/repot/demo-dev.{stage}.json", 1000)
        self.is_state_damaged = True

    def follow_advice(self):
        only, flags, advice = [f"--only={each}" for each in sorted(self.stages)], [], ""
        for _ in range(8):
            status, text = self.run("repot", "deploy", "--yes", "--disable-checks", *only, *flags)
            if status == 0:
                return
            assert "Traceback" not in text
            if "repot recover" in text and text != advice:
                self.run("repot", "recover", "--yes")
            elif self.platform.settings != self.sound_settings:
                self.platform.settings = self.sound_settings  # The refusal names the edited key.
            elif labels := re.findall(r"--allow-data-loss (\S+)", text):
                self.consented |= set(labels)
                flags += [f"--allow-data-loss={each}" for each in labels]
            else:
                break
            advice = text
        pytest.fail(f"The advice led nowhere after {self.done}:\n{self.said[-6000:]}")

    def run(self, *command, cwd=None, variables=None):
        done = subprocess.run(
            command,
            cwd=cwd or self.platform.folder,
            env={**os.environ, **self.platform.environment, **(variables or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        self.said += f"$ {' '.join(command)}\n{done.stdout}"
        return done.returncode, done.stdout


@pytest.fixture(scope="module")
def platform(undeployed, request):
    undeployed.edit({"argo_workflows.enabled": False, "monitoring.enabled": False})
    request.getfixturevalue("first_deploy")
    undeployed.pulumi("version")
    return undeployed


def possessions(platform, core, keycloak):
    """Each claim's disk, each generated secret and each user."""
    states = open_deployment(platform.config).backend.states.values()
    drawn = (it for state in states for it in state.managed.values() if "Password" in it["type"])
    return {
        **{name: each.spec.volume_name for name, each in claims(core).items()},
        **{urn_name(each["urn"]): reveal(each["outputs"]["result"]) for each in drawn},
        **{each["username"]: each["id"] for each in keycloak.call("GET", "/nebari/users")},
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_all_data_outlasts_the_sequence(platform, core, keycloak, monkeypatch, seed):
    for name, value in platform.environment.items():
        monkeypatch.setenv(name, value)
    keycloak.call("POST", "/nebari/users", {"username": f"user-{seed}"})
    before, operator = possessions(platform, core, keycloak), Operator(platform, core, seed)

    for _ in range(3):
        operator.act()
    operator.follow_advice()

    print(*operator.done, f"consent: {operator.consented}", sep="\n")
    # No harm here is beyond repair, so nothing may be lost and no consent may be needed.
    assert (possessions(platform, core, keycloak), operator.consented) == (before, set()), (
        operator.said[-6000:]
    )
