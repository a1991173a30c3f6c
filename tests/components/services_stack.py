"""Declares the services stack from a config, and picks one service out of it."""

from dataclasses import replace

from repot.components import Services
from repot.config import load_config
from repot.stacks.context import Context
from repot.stacks.services import services_args

ROOT_PASSWORD = "stored-root-password"
_UPSTREAM = {
    "ingress": {"host": "nebari.example.com", "load_balancer": "address"},
    "storage": {"home_claim": "homes"},
    "identity": {"url": "", "bot_password": "", "root_password": ROOT_PASSWORD},
}
# Leaving out the others makes a test quicker.
_OPTIONAL = ("argo", "conda_store", "monitoring")


def parts_of(declare, path, *names):
    """What the stack declares within the components of these names."""
    config = load_config(path, environ={})

    def program():
        args = services_args(Context(config, _UPSTREAM, None, {}))
        unwanted = [each for each in _OPTIONAL if each.replace("_", "-") not in names]
        Services("services", replace(args, **dict.fromkeys(unwanted)))

    declared = declare(program)
    stage, inside = declared["repot:stage:Services", "services"], {}
    for each in declared:
        if each.parent in inside or (each.parent == stage.urn and each.name in names):
            inside[each.urn] = each
    return replace(declared, resources=list(inside.values()))


def awaited(resources, resource):
    """The URNs that a resource comes after: its own dependencies, and its parents'."""
    parent = next((each for each in resources if each.urn == resource.parent), None)
    return set(resource.dependencies) | (awaited(resources, parent) if parent else set())
