"""Puts an overlay in Pulumi's spelling over inputs as a program gives them to an SDK."""

import difflib
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from types import NoneType
from typing import Any, Literal, Union, get_args, get_origin

import pulumi

from repot.components.kit.secrets import secret_leaves
from repot.model.patches import Overlay, PatchError, PatchPath, is_position, patched
from repot.model.pulumi_internals import sdk_types

# The resource's type is made from these, so the engine would not see that it is another object.
_FIXED = ("apiVersion", "kind")


def patched_inputs(
    declared: pulumi.ResourceTransformationArgs, overlay: Overlay, path: PatchPath
) -> dict[str, Any]:
    """Return a resource's inputs with the overlay's leaves in them as secrets.

    `path` is for errors.
    """
    shape = _arguments_class(declared.resource)
    _check(overlay, shape, path)
    if declared.type_.startswith("kubernetes:") and (fixed := overlay.keys() & _FIXED):
        raise PatchError((*path, min(fixed)), "cannot be changed")
    merged = _merge(shape, dict(declared.props), secret_leaves(overlay), path)
    # The SDK makes the resource's attributes from these keys, so each stays, as Python spells it.
    python_names = {name: python for python, name in _names(shape).items()}
    return dict.fromkeys(declared.props) | {python_names.get(k, k): v for k, v in merged.items()}


def _arguments_class(resource: pulumi.Resource) -> Any:
    kind = type(resource)
    defined = vars(sys.modules[kind.__module__])
    return defined.get(f"{kind.__name__}InitArgs") or defined[f"{kind.__name__}Args"]


def _names(shape: Any) -> dict[str, str]:
    """Return a map from Python's spelling to Pulumi's. Free-form data has only one."""
    return sdk_types.input_type_py_to_pulumi_names(shape) if sdk_types.is_input_type(shape) else {}


def _shape_of(shape: Any, key: str) -> Any:
    if sdk_types.is_input_type(shape):
        return sdk_types.unwrap_type(
            sdk_types.input_type_types(shape).get(key.replace("-", "_"), Any)
        )
    if get_origin(shape) in (Sequence, Mapping):
        return sdk_types.unwrap_type(get_args(shape)[-1])
    return Any


def _is_scalar(shape: Any) -> bool:
    if get_origin(shape) is Union:
        return all(map(_is_scalar, get_args(shape)))
    return shape in (str, int, float, bool, NoneType) or get_origin(shape) is Literal


def _check(overlay: Any, shape: Any, path: PatchPath) -> None:
    """Raise unless an overlay fits its resource.

    Providers drop what they do not know, and the SDK fails obscurely on a wrong shape.
    """
    if overlay is None or shape is Any:
        return
    if get_origin(shape) is Sequence:
        by_position = isinstance(overlay, Mapping) and all(map(is_position, overlay))
        if not (by_position or isinstance(overlay, list)):
            raise PatchError(path, "is a list; give its items by position, from 0, or a whole list")
    elif sdk_types.is_input_type(shape) or get_origin(shape) is Mapping:
        if not isinstance(overlay, Mapping):
            raise PatchError(path, "must be a block of keys")
    elif isinstance(overlay, list) or (isinstance(overlay, Mapping) and _is_scalar(shape)):
        raise PatchError(path, "must be a single value")
    else:
        return
    known = list(_names(shape).values())
    for key, item in enumerate(overlay) if isinstance(overlay, list) else overlay.items():
        # The SDK spells a schema's x-kubernetes-* keys with underscores, and takes either.
        if known and str(key).replace("-", "_") not in known:
            meant = difflib.get_close_matches(str(key), known, n=1)
            advice = f"use one of {', '.join(known)}" if not meant else f"the nearest is {meant[0]}"
            raise PatchError((*path, str(key)), f"is not a property there; {advice}")
        _check(item, _shape_of(shape, str(key)), (*path, str(key)))


def _merge(shape: Any, value: Any, overlay: Any, path: PatchPath) -> Any:
    if not isinstance(overlay, Mapping):
        return overlay
    if isinstance(value, pulumi.Output):
        return value.apply(partial(_merge_later, shape, overlay, path))

    def within(under: Any, over: Any, inner: PatchPath) -> Any:
        return _merge(_shape_of(shape, inner[-1]), under, over, inner)

    return patched(_respelled(value, shape), overlay, path, within)


def _merge_later(shape: Any, overlay: Any, path: PatchPath, known: Any) -> Any:
    try:
        return _merge(shape, known, overlay, path)
    except PatchError as error:
        raise pulumi.RunError(str(error)) from None  # By now, only Pulumi is there to catch it.


def _respelled(value: Any, shape: Any) -> Any:
    """Return one level of a value in Pulumi's spelling, which the SDKs also take."""
    if value is None and get_origin(shape) in (Sequence, Mapping):
        return [] if get_origin(shape) is Sequence else {}
    if sdk_types.is_input_type(type(value)):
        return sdk_types.input_type_to_dict(value)
    if isinstance(value, Mapping):
        names = _names(shape)
        return {names.get(key, key): item for key, item in value.items()}
    return value
