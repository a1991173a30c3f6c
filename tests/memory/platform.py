"""A deployment on the engine and the cluster in memory, with what a test asks of it."""

import copy
import json
import shutil
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from unittest.mock import Mock

import pytest
from ruamel.yaml import YAML

import repot
from repot.commands.check.checks import CHECK_NAMES, SKIP_VARIABLE
from repot.model.properties import label, reveal
from repot.model.stages import STAGES, stack_name
from repot.state.stack_state import StackState
from tests.memory.cluster import Server
from tests.memory.engine import MemoryEngine, World, cached_replay
from tests.support import edited

server = cache(Server)


class Platform:
    def __init__(self, folder, world):
        self.folder, self.world, self.config = folder, world, folder / "nebari-config.yaml"
        self.cluster = world.cluster

    @classmethod
    def deployed(cls, folder, settings):
        platform = cls(folder, World())
        YAML().dump(settings, platform.config)
        with platform.running():
            platform.deploy()
        platform.world.history.clear()
        return platform

    def copy_to(self, folder):
        shutil.copytree(self.folder, folder)
        return Platform(folder, copy.deepcopy(self.world))

    @contextmanager
    def running(self):
        """Let commands work on this platform."""
        server().cluster = self.cluster
        kubeconfig = self.folder / "kubeconfig"
        kubeconfig.write_text(
            json.dumps(server().kubeconfig(self.settings["existing"]["kube_context"]))
        )
        with pytest.MonkeyPatch.context() as patch:
            # They would call the platform and the images' registries.
            patch.setenv(SKIP_VARIABLE, ",".join(CHECK_NAMES))
            patch.setenv("KUBECONFIG", str(kubeconfig))
            patch.setenv("PULUMI_CONFIG_PASSPHRASE", "only for this test")
            patch.setattr(
                "repot.deployment.backend.PulumiEngine", partial(MemoryEngine, self.world)
            )
            patch.setattr("repot.engine.fork_client._server", Mock())
            patch.setattr(
                "repot.engine.replay.forked", lambda it, *_: nullcontext(cached_replay(it))
            )
            # There is no Keycloak, and no Helm with which to render a chart.
            patch.setattr("repot.commands.deploy.rollout.add_defences", lambda _: None)
            patch.setattr("repot.commands.plan.stack_planner.chart_losses", lambda *_: [])
            patch.setattr("repot.clients.kubernetes.jobs.pause", lambda _: None)
            yield self

    @property
    def settings(self):
        return YAML(typ="safe").load(self.config)

    def edit(self, changes):
        YAML().dump(edited(self.settings, changes), self.config)

    def deploy(self, **options):
        return repot.deploy(self.config, **options)

    def checkpoint(self, stage):
        return self.world.checkpoints[stack_name("demo-dev", stage)]

    def state(self, stage):
        return StackState.from_export(self.checkpoint(stage))

    def labels(self, stage):
        """Return those of the stack's resources, such as PersistentVolumeClaim/home."""
        return {label(urn) for urn in self.state(stage).managed}

    def secrets(self):
        """Return each generated password, by its label."""
        entries = (entry for stage in STAGES for entry in self.state(stage).managed.values())
        return {
            label(entry["urn"]): reveal(entry["outputs"]["result"])
            for entry in entries
            if entry["type"].startswith("random:")
        }
