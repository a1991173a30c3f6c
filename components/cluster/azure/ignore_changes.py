"""Leaves to Azure whatever a resource does not declare.

A refresh copies each change on Azure into the stored inputs. A program that lacked such an input
would then remove it, and for some that replaces the cluster. Ignored, it is sent back as it is.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from repot.model.patches import Overlay, patched_paths
from repot.model.pulumi_internals import sdk_types


def ignored(args: Any, patch: Overlay, also: Iterable[str] = ()) -> list[str]:
    """Return the paths that `args` leave unset, and those in `also`, unless they are patched."""
    patched = [".".join(keys) + "." for keys in patched_paths(patch)]
    paths = sorted({*_unset(args), *also})
    return [path for path in paths if not any(each.startswith(f"{path}.") for each in patched)]


def _unset(args: Any) -> Iterator[str]:
    given = sdk_types.input_type_to_dict(args)
    for name in sdk_types.input_type_py_to_pulumi_names(type(args)).values():
        value = given.get(name)
        if value is None:
            yield name
        elif sdk_types.is_input_type(type(value)):
            yield from (f"{name}.{inner}" for inner in _unset(value))
