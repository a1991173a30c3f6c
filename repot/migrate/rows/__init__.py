"""One module for each Pulumi package, with a row for each of its types that Nebari uses.

A package's hyphen is an underscore in its module's name. Any module here may also define the
functions below. Each is asked about every deployment, and answers for what it knows.

- `kept_values`, `looked_up_values`, `shifted` and `skipped_because`: see `per_cloud`.
- `verdicts(state, settings)`: what one state says of a config's keys. See `provenance.Verdict`.
- `shared_ids(state)`: sets of IDs, by subject, that several stages of one deployment hold.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any


@cache
def contributions(name: str) -> list[Callable[..., Any]]:
    modules = [import_module(f"{__name__}.{each.name}") for each in iter_modules(__path__)]
    return [getattr(module, name) for module in modules if hasattr(module, name)]
