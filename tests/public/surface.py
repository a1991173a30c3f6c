"""All that a user's program may rely on, a line for each fact. An addition changes no line."""

import dataclasses
import inspect
import re
from importlib import import_module
from pathlib import Path

from tools import references

PINNED = Path(__file__).with_name("surface.txt")
MODULES = ("repot", "repot.config", "repot.plugin", "repot.testing")
MODULES += ("repot.components", "repot.components.kit", "repot.stacks")


def surface():
    return {*_python(), *_commands(), *_config_keys()}


def pinned():
    return set(PINNED.read_text().splitlines())


def _python():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            yield from facts(f"{module.__name__}.{name}", getattr(module, name))


def facts(name, thing):
    yield name
    if inspect.isfunction(thing):
        yield from _parameters(name, thing)
    if not (inspect.isclass(thing) and thing.__module__.startswith("repot.")):
        return
    if issubclass(thing, Exception):
        yield from (f"{name} is a {each.__name__}" for each in thing.__mro__[1:-3])
    elif dataclasses.is_dataclass(thing) or "__init__" in vars(thing):
        yield from _parameters(name, thing.__init__)
    for member, value in vars(thing).items():
        if not member.startswith("_") and (inspect.isfunction(value) or type(value) is property):
            yield from facts(f"{name}.{member}", value)


def _parameters(name, function):
    given = [it for it in inspect.signature(function).parameters.values() if it.name != "self"]
    required = [each.name for each in given if each.default is each.empty]
    if required:
        yield f"{name} requires {', '.join(sorted(required))}"
    else:
        yield f"{name} requires nothing"
    for place, each in enumerate(given, 1):
        at = "" if each.kind is each.KEYWORD_ONLY else f" at {place}"
        is_plain = isinstance(each.default, bool | int | str)
        yield f"{name} takes {each.name}{at}" + (f" = {each.default!r}" if is_plain else "")


def _commands():
    for name, command in references.commands():
        yield f"$ {name}"
        yield from (f"$ {name} {flag}" for each in command.params for flag in each.opts)


def _config_keys():
    return (f"key {it}" for it in re.findall(r"(?m)^\| `(.*?)`", references.pages()["config.md"]))
