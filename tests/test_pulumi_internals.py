"""The installed SDK has each private name that repot uses, and one module uses them all."""

import inspect
import re
from importlib.metadata import requires, version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version
from pulumi.runtime import resource

from repot.model import pulumi_internals

ROOT = Path(__file__).parents[1]
SOURCES = [path for top in ("repot", "components", "stacks") for path in (ROOT / top).rglob("*.py")]
PRIVATE = re.compile(r"from pulumi[\w.]*\._|from pulumi[\w.]* import _|\bpulumi[\w.]*\._[a-z]")


def test_no_other_module_uses_a_private_name():
    users = {path.name for path in SOURCES if PRIVATE.search(path.read_text())}

    assert users == {"pulumi_internals.py"}


def test_each_function_of_the_sdks_types_exists():
    used = {name for path in SOURCES for name in re.findall(r"sdk_types\.(\w+)", path.read_text())}

    assert "is_input_type" in used
    assert [name for name in used if not hasattr(pulumi_internals.sdk_types, name)] == []


def test_language_server_and_stack_take_what_repot_gives_them():
    server = pulumi_internals.language_server_class()

    assert next(iter(inspect.signature(server).parameters)) == "program"
    assert pulumi_internals.select_mode().name == "SELECT"
    assert dict(pulumi_internals.GRPC_OPTIONS)["grpc.max_receive_message_length"] > 4 << 20


def test_function_that_repot_replaces_is_still_the_one_that_makes_stack_traces():
    assert "_get_stack_trace()" in inspect.getsource(resource.register_resource)


@pytest.mark.parametrize(("step", "is_allowed"), [(0, True), (1, False)])
def test_upper_bound_is_the_tested_minor_version(step, is_allowed):
    (wanted,) = (it for it in map(Requirement, requires("repot")) if it.name == "pulumi")
    tested = Version(version("pulumi"))

    assert (f"{tested.major}.{tested.minor + step}.0" in wanted.specifier) == is_allowed
