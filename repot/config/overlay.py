"""Values that come from outside the file: the environment, and Pulumi's secret config."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, get_origin

from repot.config.keys import KeyPath, default_at, dotted, section_of, type_at
from repot.config.limits import MAX_DEPTH
from repot.config.problems import Problem
from repot.config.root import Config
from repot.model.values import value_at

PREFIX = "NEBARI_SECRET__"
CLOUDFLARE_VARIABLE = "CLOUDFLARE_TOKEN"

# For each kind of sign-in, the keys that it needs and the variables that they fall back on.
SIGN_IN_VARIABLES = {
    "GitHub": {"client_id": "GITHUB_CLIENT_ID", "client_secret": "GITHUB_CLIENT_SECRET"},
    "Auth0": {
        "client_id": "AUTH0_CLIENT_ID",
        "client_secret": "AUTH0_CLIENT_SECRET",
        "auth0_subdomain": "AUTH0_DOMAIN",
    },
}


@dataclass
class Overlay:
    """Where each value that is not the file's came from."""

    secrets: dict[KeyPath, str] = field(default_factory=dict)
    fallbacks: dict[KeyPath, str] = field(default_factory=dict)
    errors: list[Problem] = field(default_factory=list)


def variable_for(path: KeyPath) -> str:
    """Return the variable that sets a key.

    Within `patches`, its name is one that a shell accepts.
    """
    return PREFIX + "__".join(map(_shell_word if path[0] == "patches" else str, path))


def _shell_word(key: str | int) -> str:
    return "_".join(re.findall(r"[A-Za-z0-9]+", str(key)))


def apply_overlay(
    data: dict[str, Any], environ: Mapping[str, str], secrets: Mapping[str, str]
) -> Overlay:
    """Write the values into `data`. `secrets` wins over the environment, and that over a file."""
    variables = [
        (name.removeprefix(PREFIX).split("__"), name, environ[name])
        for name in environ
        if name.startswith(PREFIX)
    ]
    given = [(key.split("."), f"the secret {key}", text) for key, text in secrets.items()]
    overlay = Overlay()
    for settings in (variables, given):
        # Position 2 must be added to a list before position 10.
        for parts, source, text in sorted(settings, key=lambda s: [(len(p), p) for p in s[0]]):
            try:
                overlay.secrets[put(data, parts, text)] = source
            except LookupError as error:
                message = f"{source} cannot be applied: {error.args[0]}"
                overlay.errors.append(Problem(".".join(parts), None, message))
    _fall_back(data, environ, overlay)
    return overlay


def put(data: dict[str, Any], parts: list[str], text: str) -> KeyPath:
    if len(parts) > MAX_DEPTH or not all(parts):
        raise LookupError("its name must be the keys that lead to one value")
    block: Any = data
    path: KeyPath = ()
    while True:
        key, parts = _next_key(block, parts, path)
        path = (*path, key)
        if not parts:
            block[key] = text
            return path
        if block[key] is None:
            block[key] = _absent_block(path, parts[0])
        block = block[key]


def _next_key(block: Any, parts: list[str], path: KeyPath) -> tuple[str | int, list[str]]:
    """Make room in `block` for what `parts` starts with. Return its key and the parts left."""
    if isinstance(block, list):
        if parts[0] not in map(str, range(len(block) + 1)):
            raise LookupError(f"{dotted(path)} is a list; give a position from 0 to {len(block)}")
        if int(parts[0]) == len(block):
            block.append(None)
        return int(parts[0]), parts[1:]
    if not isinstance(block, dict):
        raise LookupError(f"{dotted(path)} is a single value, with no keys within it")
    # File names and annotations have dots of their own.
    length = next((n for n in range(len(parts), 1, -1) if ".".join(parts[:n]) in block), 1)
    key = ".".join(parts[:length])
    if path[:1] == ("patches",) and key not in block:
        alike = [each for each in block if _shell_word(each) == key]
        if len(alike) > 1:
            raise LookupError(f"it could mean {' or '.join(alike)}")
        key = alike[0] if alike else key
    block.setdefault(key, None)
    return key, parts[length:]


def _absent_block(path: KeyPath, inner: str) -> Any:
    kind = type_at(Config, path)
    # In a patch, a list would replace the resource's own, where a position changes one item.
    if section_of(kind) or path[0] == "patches":
        return {}
    # Setting one key of a default node group or profile must keep the rest.
    default = default_at(Config, path)
    if isinstance(default, dict | list):
        return default
    return [] if get_origin(kind) is list or inner.isdigit() else {}


def missing_credentials(data: dict[str, Any]) -> list[tuple[list[str], str]]:
    """Return the absent keys that other settings need, each with a variable that sets it."""
    asked = [value_at(data, f"certificate.{key}") for key in ("type", "acme_challenge_type")]
    dns = data.get("dns") or {}
    lacks_token = isinstance(dns, dict) and dns.get("cloudflare_token") is None
    token = [(["dns", "cloudflare_token"], CLOUDFLARE_VARIABLE)]
    return _for_sign_in(data) + (token if lacks_token and asked == ["lets-encrypt", "dns"] else [])


def _for_sign_in(data: dict[str, Any]) -> list[tuple[list[str], str]]:
    security = data.get("security")
    sign_in = security.get("authentication") if isinstance(security, dict) else None
    if not isinstance(sign_in, dict) or not isinstance(sign_in.get("config"), dict | None):
        return []
    return [
        (["security", "authentication", "config", key], variable)
        for key, variable in SIGN_IN_VARIABLES.get(str(sign_in.get("type")), {}).items()
        if (sign_in.get("config") or {}).get(key) is None
    ]


def _fall_back(data: dict[str, Any], environ: Mapping[str, str], overlay: Overlay) -> None:
    for parts, variable in missing_credentials(data):
        if environ.get(variable):
            overlay.fallbacks[put(data, parts, environ[variable])] = variable


def dotted_secrets(value: Any, *path: str) -> Iterator[tuple[str, str]]:
    """Yield each text in the `secrets` of a stack's config, with its dotted key."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from dotted_secrets(item, *path, str(key))
    else:
        yield ".".join(path), str(value)
