"""What Nebari's states say of the deployment that they came from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from packaging.version import InvalidVersion, Version
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from repot.clouds.registry import CLOUDS, IMPORT_RULES
from repot.errors import RepotError
from repot.model import nebari
from repot.model.clouds.registry import PROVIDER_BLOCKS
from repot.model.values import item_at
from repot.tfstate.attributes import texts, word
from repot.tfstate.resources import LegacyResource, LegacyState
from repot.tfstate.verdicts import Verdict, setting

VERSION = "nebari_version"
WITH_OLD_MONITORING = "a release before 2024.6.1"

_CLUSTERS = {cloud.import_rules.cluster_type: name for name, cloud in CLOUDS.items()}
_NAMESPACES = {
    "kubernetes-initialization.kubernetes_namespace.main": ("metadata", 0, "name"),
    "kubernetes-ingress.kubernetes_service.main": ("metadata", 0, "namespace"),
    "kubernetes-keycloak-helm.helm_release.keycloak": ("namespace",),
    "jupyterhub.helm_release.jupyterhub": ("namespace",),
}
_STORAGE_MODULES = {"efs": "efs", "kubernetes-nfs-server": "nfs", "rook-ceph": "cephfs"}
_KEYCLOAK_RELEASE = "kubernetes-keycloak-helm.helm_release.keycloak"
_PROMETHEUS_RELEASE = "monitoring.helm_release.prometheus-grafana"
_FIRST_WITH_KEYCLOAKX = Version("2026")


@dataclass(frozen=True)
class Evidence:
    """A state's word on one config key."""

    origin: str
    key: str
    found: str
    agrees: bool


def config_copy(state: LegacyState) -> dict[str, Any] | None:
    """Return the copy of the config in a state, if it has one.

    Stage 01 gets one as a deploy starts, from 2024.9.1 on, and stage 08 as it ends.
    """
    for each in state.resources:
        if each.address == "terraform_data.nebari_config":
            copy = item_at(each.attributes, "input", "value")
            return copy if isinstance(copy, dict) else None
        if each.address == "kubernetes_secret.nebari_yaml_secret":
            return _parsed(state.origin, item_at(each.attributes, "data", "nebari-config.yaml"))
    return None


def evidence(state: LegacyState, settings: Mapping[str, Any]) -> Iterator[Evidence]:
    """Compare a state with a config, which is given as plain data."""
    for key, found, agrees in (*_from_copy(state, settings), *_from_resources(state, settings)):
        yield Evidence(state.origin, key, found, agrees)


def ties(state: LegacyState) -> dict[str, set[str]]:
    """Return the IDs that several stages hold.

    Two stages of one deployment have some of each in common.
    """
    urls = (
        item_at(state.outputs, "keycloak_credentials", "url"),
        item_at(state.outputs, "service_urls", "keycloak", "url"),
    )
    found = {
        "Keycloak realms": texts(state, "keycloak_group", "id"),
        "domains": {host for url in urls if (host := _host(url))},
    }
    for rules in IMPORT_RULES:
        found |= rules.shared_ids(state)
    return {subject: values for subject, values in found.items() if values}


def release_number(text: Any) -> Version | None:
    """Parse a version without its suffix. Nebari takes 2026.3.1rc2 and 2026.3.1 for one release."""
    try:
        return Version(Version(str(text)).base_version)
    except InvalidVersion:
        return None


def _from_copy(state: LegacyState, settings: Mapping[str, Any]) -> Iterator[Verdict]:
    copy = config_copy(state)
    block = PROVIDER_BLOCKS.get(word(item_at(copy, "provider")) or "")
    for key in ("project_name", "namespace", "provider", f"{block}.region", "storage.type"):
        if found := word(item_at(copy, *key.split("."))):
            yield setting(settings, key, found)
    if found := word(item_at(copy, VERSION)):
        yield VERSION, found, release_number(found) == release_number(settings.get(VERSION))


def _from_resources(state: LegacyState, settings: Mapping[str, Any]) -> Iterator[Verdict]:
    for each in state.resources:
        if each.type in _CLUSTERS:
            yield setting(settings, "provider", _CLUSTERS[each.type])
        if (path := _NAMESPACES.get(each.address)) and (
            name := word(item_at(each.attributes, *path))
        ):
            yield setting(settings, "namespace", name)
        storage = _STORAGE_MODULES.get(each.address.partition(".")[0])
        if storage and state.stage in nebari.SOURCES["storage"]:
            yield setting(settings, "storage.type", storage)
        yield from _from_chart(each, settings)
    has_cluster = any(each.type in _CLUSTERS for each in state.resources)
    if not has_cluster and item_at(state.outputs, "kubernetes_credentials", "config_path"):
        yield setting(settings, "provider", "existing")
    for rules in IMPORT_RULES:
        yield from rules.verdicts(state, settings)


def _from_chart(release: LegacyResource, settings: Mapping[str, Any]) -> Iterator[Verdict]:
    if release.address == _PROMETHEUS_RELEASE and release.attributes.get("version") == "30.1.0":
        yield VERSION, WITH_OLD_MONITORING, False
    if release.address == _KEYCLOAK_RELEASE and (ours := release_number(settings.get(VERSION))):
        is_new = release.attributes.get("chart") == "keycloakx"
        found = "a 2026 release" if is_new else "a release before 2026"
        yield VERSION, f"{found}, by its Keycloak", is_new == (ours >= _FIRST_WITH_KEYCLOAKX)


def _parsed(origin: str, text: Any) -> dict[str, Any]:
    try:
        copy = YAML(typ="safe", pure=True).load(text) if isinstance(text, str) else None
    except (YAMLError, ValueError, RecursionError):
        copy = None  # The library's message would quote the text.
    if not isinstance(copy, dict):
        raise RepotError(
            f"{origin} is damaged: its Secret nebari-config-yaml holds no config. "
            "Copy it again from where Nebari keeps it, or restore an earlier version."
        )
    return copy


def _host(url: Any) -> str | None:
    try:
        return urlsplit(url).hostname if isinstance(url, str) else None
    except ValueError:
        return None
