"""Small states, written as Pulumi exports them."""

from repot.state.stack_state import StackState

CLAIM, SERVICE = "kubernetes:core/v1:PersistentVolumeClaim", "kubernetes:core/v1:Service"
RELEASE = "kubernetes:helm.sh/v3:Release"


def urn(kind, name):
    return f"urn:pulumi:demo-dev.services::repot::{kind}::{name}"


def resource(kind, name, **fields):
    return {
        "urn": urn(kind, name),
        "type": kind,
        "custom": not kind.startswith(("repot:", "pulumi:pulumi:")),
        **fields,
    }


def state(*resources):
    return StackState.from_export({"resources": list(resources)})
