"""Which profiles a user may choose, and how each is combined with the platform's settings."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .mounts import Custom, Settings
from .names import fits_a_label, group_names, is_folder_name, unexpanded

MOUNTABLE_GROUPS = "groups_with_permission_to_mount"
# KubeSpawner's own form, which escapes nothing, with every name as text. The hub reads the result
# as a template once more, so braces are escaped too.
FORM = """
{%- for profile in profile_list -%}
  {%- set options = profile.get("profile_options", {}).values() | list -%}
  {%- for named in [profile] + options -%}
    {%- for each in [named] + named.get("choices", {}).values() | list -%}
      {%- set text = each.get("display_name", "") | e | replace("{", "&#123;") -%}
      {%- set _ = each.update(display_name=text) -%}
    {%- endfor -%}
  {%- endfor -%}
{%- endfor -%}
{%- include "form.html" -%}
"""


class Refusal(ValueError):
    @property
    def jupyterhub_message(self) -> str:
        """The hub shows this to the user, as text."""
        return str(self)


@dataclass(frozen=True)
class User:
    name: str
    groups: list[str]
    granted_profiles: list[str]  # By display name, from Keycloak.
    shared_folders: list[str]


def signed_in_user(auth_state: Mapping[str, Any] | None) -> User:
    if not auth_state:
        raise Refusal("The hub no longer knows this user's groups. Sign out, and in again.")
    claims = auth_state["oauth_user"]
    name = claims["preferred_username"]
    if not is_folder_name(name):
        raise Refusal(f"The name {name!r} cannot have a home directory. Rename the account.")
    if not fits_a_label(name):
        raise Refusal(f"The name {name!r} is too long for a server. Shorten the account's name.")
    granted = claims.get("jupyterlab_profiles") or []
    return User(
        name=name,
        groups=group_names(claims.get("groups") or []),
        granted_profiles=[granted] if isinstance(granted, str) else list(granted),
        shared_folders=group_names(auth_state.get(MOUNTABLE_GROUPS) or []),
    )


async def set_preferred_username(spawner: Any) -> None:
    user = signed_in_user(await spawner.user.get_auth_state())
    spawner.environment["PREFERRED_USERNAME"] = unexpanded(user.name)


def may_use(
    profile: Mapping[str, Any], username: str, groups: Sequence[str], granted: Sequence[str]
) -> bool:
    access = profile.get("access", "all")
    if access == "yaml":
        in_group = any(group in groups for group in group_names(profile.get("groups") or []))
        return in_group or username in (profile.get("users") or [])
    if access == "keycloak":
        return profile.get("display_name") in granted
    return bool(access == "all")


def offered(rendered: Sequence[Settings | None]) -> list[Settings]:
    """With an empty list, KubeSpawner would start a server that has no profile's limits."""
    if permitted := [profile for profile in rendered if profile]:
        return permitted
    raise Refusal("No profile is open to you. Ask an administrator for one.")


def tolerations(custom: Custom) -> Settings:
    listed = custom.get("node-taint-tolerations")
    return {"tolerations": listed} if listed else {}


def merge(d1: Any, d2: Any) -> Any:
    """Mappings merge and lists join. Otherwise the first wins."""
    if isinstance(d1, list) and isinstance(d2, list):
        return d1 + d2
    if not (isinstance(d1, dict) and isinstance(d2, dict)):
        return d1
    merged = dict(d1)
    for key, value in d2.items():
        merged[key] = merge(d1[key], value) if key in d1 else value
    return merged


def complete(
    profile: Mapping[str, Any],
    layers: Iterable[Settings],
    environment: Settings,
    combine: Callable[[Any, Any], Any] = merge,
) -> Settings:
    """A profile whose settings are the layers, merged in order, with `environment` over them."""
    settings: Settings = {}
    for layer in layers:
        settings = combine(settings, layer)
    settings["environment"] = {**settings.get("environment", {}), **environment}
    # KubeSpawner and jhub-apps edit what they get, and the chart's values serve every user.
    completed = copy.deepcopy({**profile, "kubespawner_override": settings})
    if options := completed.get("profile_options"):
        completed["profile_options"] = _in_order(options)
        for option in options.values():
            option["choices"] = _in_order(option.get("choices", {}))
    return completed


def _in_order(entries: Settings) -> Settings:
    """Return the entries in the config's order, which Helm has replaced with the alphabet's."""
    return dict(sorted(entries.items(), key=lambda pair: pair[1].pop("position", 0)))
