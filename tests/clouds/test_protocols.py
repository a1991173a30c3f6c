"""A cloud's modules are found by name, which no type checker follows."""

import inspect
from importlib import import_module

import pytest

from repot.clouds import Cloud, load_cloud
from repot.clouds.leftovers import Leftovers, load_leftovers
from repot.config.providers import PROVIDER_BLOCKS
from repot.stacks import clouds

# Of a provider that has no default store, key or node group.
NEVER_ASKED = ["create_secrets_key", "create_state_store", "node_zones"]


def lacking(module, protocol):
    """The protocol's functions that the module does not have, with as many parameters."""
    return [
        name
        for name, method in inspect.getmembers(protocol, inspect.isfunction)
        if not name.startswith("_")
        and (not hasattr(module, name) or arity(getattr(module, name)) != arity(method) - 1)
    ]


def arity(function):
    return len(inspect.signature(function).parameters)


@pytest.mark.parametrize("provider", PROVIDER_BLOCKS)
def test_provider_has_all_that_the_driver_and_the_program_call(provider):
    unasked = NEVER_ASKED if provider in ("existing", "local") else []
    assert lacking(load_cloud(provider), Cloud) == unasked
    assert lacking(import_module(f"{clouds.__name__}.{provider}"), clouds.Cloud) == []
    if provider != "existing":
        assert lacking(load_leftovers(provider), Leftovers) == []
