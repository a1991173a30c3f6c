"""Mocks of the DigitalOcean and OVHcloud providers, and a replay of the cluster stack on them."""

import os
import runpy

from repot.config import load_config
from repot.config.lock import Identity, Lock
from repot.engine.fork_server import preload
from repot.engine.recorder import record
from repot.engine.replay import planned_text
from repot.migrate.checkpoint import encoded, entries_of
from repot.model.clouds import digital_ocean, ovh
from repot.model.outputs import PLANNED_VARIABLE
from repot.model.replacements import replacing_fields
from repot.state.stack_state import StackState
from tests.components.conftest import Deployed

TOKEN, CLIENT_KEY = "week-long-token-marker", "client-key-marker"
SDKS = {"do": ["pulumi_digitalocean"], "ovh": ["pulumi_ovh.cloudproject"]}


class OnDigitalOcean(Deployed):
    def resource(self, new):
        identifier, outputs = super().resource(new)
        if new.type == digital_ocean.CLUSTER:
            outputs["endpoint"] = "https://doks.example.com"
            outputs["kubeConfigs"] = [{"clusterCaCertificate": "Q0E=", "token": TOKEN}]
        return identifier, outputs


class OnOvh(Deployed):
    def resource(self, new):
        identifier, outputs = super().resource(new)
        if new.type == ovh.CLUSTER:
            access = {"host": "https://mks.example.com", "clusterCaCertificate": "Q0E="}
            signing_in = {"clientCertificate": "Q0VSVA==", "clientKey": CLIENT_KEY}
            outputs["kubeconfigAttributes"] = [access | signing_in]
        return identifier, outputs


def replay_cluster(path, answers, *, last=None, lock=None, environment=None):
    """`last` is what the stack declared before, and `lock` has the fields of a lock file."""
    preload(SDKS.get(load_config(path).provider, ()))
    if lock is not None:
        identity = Identity.of(load_config(path))
        lock = Lock(identity=identity, state_url="file://.", secrets_provider="passphrase", **lock)
    planned = planned_text({"cluster": last.exports} if last else {}, lock)

    def program():
        os.environ |= {PLANNED_VARIABLE: planned, **(environment or {})}
        runpy.run_module("repot.stacks", run_name="__main__")

    return record(program, "demo-dev.cluster", {"config": str(path)}, answers)


def changes(before, after):
    """By logical name: "create", "delete", "update", or the fields that replace it."""
    was, now = ({it.urn: it for it in each if it.custom} for each in (before, after))
    found = {was[urn].name: "delete" for urn in was.keys() - now.keys()}
    for urn, new in now.items():
        if urn not in was:
            found[new.name] = "create"
        elif new.inputs != was[urn].inputs:
            found[new.name] = replacing_fields(new.type, was[urn].inputs, new.inputs) or "update"
    return found


def state_of(declared):
    entries = entries_of(declared, (), lambda new: {"outputs": new.outputs})
    return StackState.from_export({"resources": [encoded(each) for each in entries]})


def deletes_first(path, answers):
    """What each resource says of `delete_before_replace`, which a registration does not keep."""
    import pulumi

    def note(declared):
        said = declared.opts.delete_before_replace
        if said is not None:
            pulumi.log.warn(f"repot: {declared.name}={said}")

    def program():
        os.environ[PLANNED_VARIABLE] = planned_text({}, None)
        original = pulumi.CustomResource.__init__

        def noting(self, type_, name, props=None, opts=None, *rest, **more):
            note(pulumi.ResourceTransformationArgs(self, type_, name, props, opts))
            original(self, type_, name, props, opts, *rest, **more)

        pulumi.CustomResource.__init__ = noting  # In the replay's own process.
        runpy.run_module("repot.stacks", run_name="__main__")

    said = record(program, "demo-dev.cluster", {"config": str(path)}, answers).warnings
    return {name: value == "True" for name, _, value in (each.partition("=") for each in said)}
