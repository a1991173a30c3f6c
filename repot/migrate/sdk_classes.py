"""Terraform's attributes in the names and nesting of a Pulumi SDK, read from the SDK's classes."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, get_args, get_origin

from repot.model.properties import Properties
from repot.model.pulumi_internals import sdk_types


def sdk_class(token: str, suffix: str = "") -> Any:
    """Return the class for a type token, or with the suffix `Args`, that of its inputs."""
    package, module, name = token.split(":")
    group, _, rest = module.partition("/")
    package = package.replace("-", "_")
    if package == "kubernetes":
        path = f"pulumi_kubernetes.{group.partition('.')[0]}.{rest}"
    else:
        path = f"pulumi_{package}" if group == "index" else f"pulumi_{package}.{group.lower()}"
    return getattr(import_module(path), name + suffix)


def input_names(token: str) -> set[str]:
    return set(sdk_types.input_type_py_to_pulumi_names(sdk_class(token, "Args")).values())


def output_names(token: str) -> set[str]:
    return set(sdk_types.resource_py_to_pulumi_names(sdk_class(token)).values())


def convert(attributes: Properties, token: str) -> Properties:
    """Convert Terraform's attributes to an SDK's names.

    Those that it has no name for keep their own.
    """
    return dict(_convert(attributes, sdk_class(token)))


def _convert(value: Any, shape: Any) -> Any:
    if get_origin(shape) is Sequence:
        return [_convert(item, get_args(shape)[0]) for item in value]
    if isinstance(value, list):  # The SDK flattens a block that can occur only once.
        return _convert(value[0], shape) if value else None
    if isinstance(value, str) and shape in (int, Any) and value.isdigit():
        return int(value, 8 if value.startswith("0") else 10)  # File modes are octal text.
    if get_origin(shape) or shape is Any or not isinstance(value, dict):
        return value
    types, left = sdk_types.resource_types(shape), dict(value)
    converted = {}
    for python_name, name in sdk_types.resource_py_to_pulumi_names(shape).items():
        spelling = next(
            (each for each in _spellings(python_name, types[name]) if each in value), None
        )
        if spelling is not None and value[spelling] is not None:
            converted[name] = _convert(value[spelling], types[name])
        left.pop(spelling, None)
    return {name: item for name, item in (left | converted).items() if item is not None}


def _spellings(python_name: str, shape: Any) -> list[str]:
    """Return the names that Terraform may have for a field.

    The SDK escapes Python's keywords, and makes the names of lists plural.
    """
    spellings = [python_name.rstrip("_"), python_name.replace("_i_ps", "_ips")]
    if get_origin(shape) is Sequence:
        spellings += [python_name.removesuffix("s"), python_name.removesuffix("ies") + "y"]
    return spellings
