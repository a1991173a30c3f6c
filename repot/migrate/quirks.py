"""Finds where Nebari's running platform differs from what the same config would give a new one."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from repot.config import Config, quirks
from repot.config.jupyter import JupyterLab, Pioneer
from repot.errors import RepotError
from repot.migrate.manifests import legacy_identity
from repot.model import ceph
from repot.model.encoding import digest, terraform_json
from repot.model.extensions import OBJECT_PREFIX
from repot.model.nebari_quirks import stored_as
from repot.model.values import item_at, merge_values
from repot.tfstate.resources import LegacyResource

# A values file and a generated document come first. The operator's overrides follow.
_OWN_DOCUMENTS = 2
_QUANTITY = re.compile(r"\d+(?:\.\d+)?(?:[KMGTPE]i|[mkMGTPE])?", re.ASCII)
# Deployment, annotation, and the ConfigMap that it is the checksum of.
_CHECKSUMS = (
    ("nebari-conda-store-worker", "config-map", "conda-store-config"),
    ("nebari-conda-store-worker", "conda-environments", "conda-environments"),
    ("nebari-daskgateway-gateway", "config-map", "nebari-daskgateway-gateway"),
    ("nebari-daskgateway-controller", "config-map", "nebari-daskgateway-controller"),
)


class Platform:
    """Nebari's objects and releases in one namespace or in none, by name. An absent one is None."""

    def __init__(self, legacy: Sequence[LegacyResource], namespace: str) -> None:
        self.hub_release = f"jupyterhub-{namespace}"
        self._found: dict[tuple[Any, str], LegacyResource] = {}
        for old in legacy:
            kind, place, name = _identity(old)
            if old.managed and place in (namespace, "") and isinstance(name, str):
                self._found[kind, name] = old
        self._own_values = cache(self._merge_own_values)

    def _find(self, kind: str, name: str) -> LegacyResource | None:
        return self._found.get((kind.replace("_", ""), name))

    def get(self, kind: str, name: str, *path: str | int) -> Any:
        old = self._find(kind, name)
        return old and item_at(old.attributes, *path)

    def data(self, kind: str, name: str) -> dict[str, Any] | None:
        old = self._find(kind, name)
        return dict(_mapping(old, old.attributes.get("data"))) if old else None

    def document(self, kind: str, name: str, key: str) -> Any:
        """Parse one key of a ConfigMap or Secret. Text that is no document gives None."""
        text = self.get(kind, name, "data", key)
        parse = json.loads if key.endswith(".json") else YAML(typ="safe").load
        try:
            return parse(text) if isinstance(text, str) else None
        except (ValueError, YAMLError):
            return None

    def own_values(self, release: str, *path: str) -> dict[str, Any]:
        """Return a mapping among the values that Nebari itself gave a release, or an empty one."""
        old = self._find("helm_release", release)
        return _mapping(old, item_at(self._own_values(release), *path)) if old else {}

    def _merge_own_values(self, release: str) -> dict[str, Any]:
        old = self._found["helmrelease", release]
        try:
            texts = [text or "" for text in old.attributes.get("values") or ()][:_OWN_DOCUMENTS]
            documents = [_values_document(text) for text in texts]
        except (YAMLError, ValueError, TypeError, AttributeError):
            raise _damaged(old) from None
        return merge_values(*(_mapping(old, each) for each in documents))


def kept_quirks(platform: Platform, config: Config) -> dict[str, Any]:
    conda_store = platform.document("secret", "conda-store-secret", "config.json")
    plugins = platform.document("config_map", "jupyterlab-settings", "overrides.json")
    hub_services = platform.own_values(platform.hub_release, "hub", "services")
    kept = {
        "checksums": dict(_other_checksums(platform)),
        **_lab_digests(platform, config),
        "theme_defaults": _theme_defaults(platform, config),
        "lab_settings_as_text": list(_made_text(config.jupyterlab.default_settings, plugins)),
        "conda_settings_as_text": list(
            _made_text(config.conda_store.extra_settings, item_at(conda_store, "extra-settings"))
        ),
        **dict(_respelled_sizes(platform, config)),
        "has_null_tolerations": _has_null_toleration(platform),
        "lacks_monitoring_token": hub_services and "monitoring" not in hub_services,
        "has_controller_leftovers": _has_controller_leftovers(platform),
        "loki_monitors_itself": bool(platform.get("helm_release", "nebari-loki")),
        "scraped_keycloak": _scraped_keycloak(platform),
        "ceph_disk_size": _ceph_disk_size(platform),
        "ceph_parameters": platform.get("storage_class", ceph.STORAGE_CLASS, "parameters"),
        "container_extensions": [
            each.first_name
            for each in config.tf_extensions
            if platform.get("deployment", f"{OBJECT_PREFIX}{each.first_name}-deployment")
        ],
        "has_token_in_pod": _has_token_in_pod(platform),
    }
    return stored_as(**{name: value for name, value in kept.items() if value})


def _other_checksums(platform: Platform) -> Iterator[tuple[str, str]]:
    for deployment, annotation, config_map in _CHECKSUMS:
        pod = platform.get("deployment", deployment, "spec", 0, "template", 0, "metadata", 0)
        theirs = item_at(pod, "annotations", f"checksum/{annotation}")
        texts = platform.data("config_map", config_map)
        if isinstance(theirs, str) and texts is not None and digest(texts) != theirs:
            yield digest(texts), theirs


def _lab_digests(platform: Platform, config: Config) -> dict[str, str]:
    """Return hashes of the settings that were last deployed in the lab's files."""
    if platform.data("config_map", "etc-jupyter") is None:
        return {}
    lab, pioneer = config.jupyterlab, config.telemetry.jupyterlab_pioneer
    if deployed := platform.document("secret", "nebari-config-yaml", "nebari-config.yaml"):
        written = {
            key: item_at(deployed, "jupyterlab", key) for key in ("idle_culler", "preferred_dir")
        }
        try:
            lab = JupyterLab.model_validate(written)
            pioneer = Pioneer.model_validate(
                item_at(deployed, "telemetry", "jupyterlab_pioneer") or {}
            )
        except ValidationError:
            return {}  # No config that repot accepts has those settings.
    return {
        "lab_digest": quirks.lab_digest(lab),
        "telemetry_digest": quirks.telemetry_digest(pioneer),
    }


def _theme_defaults(platform: Platform, config: Config) -> dict[str, str]:
    theirs = platform.own_values(platform.hub_release, "custom", "theme")
    ours = config.theme.jupyterhub.model_dump()
    return {
        key: theirs[key]
        for key in quirks.unset_theme_keys(config)
        if isinstance(theirs.get(key), str) and theirs[key] != ours[key]
    }


def _made_text(given: Any, running: Any, *path: str | int) -> Iterator[list[str | int]]:
    """Yield each path at which a number or a boolean of the config runs as text.

    The values may be secret.
    """
    if isinstance(given, dict | list):
        for step, item in given.items() if isinstance(given, dict) else enumerate(given):
            yield from _made_text(item, item_at(running, step), *path, step)
    elif isinstance(given, int | float) and running == terraform_json(given):
        yield list(path)


def _respelled_sizes(platform: Platform, config: Config) -> Iterator[tuple[str, str]]:
    for key, share, size in (
        ("home_size", "jupyterhub", config.storage.shared_filesystem),
        ("conda_store_size", "conda-store", config.storage.conda_store),
    ):
        claim = platform.get("persistent_volume_claim", f"{share}-{config.namespace}-share")
        running = item_at(claim, "spec", 0, "resources", 0, "requests", "storage")
        if isinstance(running, str) and running != size and _QUANTITY.fullmatch(running):
            yield key, running


def _has_null_toleration(platform: Platform) -> bool:
    gateway = platform.document("secret", "nebari-daskgateway-gateway", "config.json")
    lists = (
        platform.own_values(platform.hub_release, "custom").get("node-taint-tolerations"),
        item_at(gateway, "cluster", "worker_extra_pod_config", "tolerations"),
    )
    return any(item_at(each, "value") is None for found in lists for each in _items(found))


def _has_controller_leftovers(platform: Platform) -> bool:
    """Return whether Nebari left parts of a workflow controller that is off.

    It leaves out only the pods and webhooks.
    """
    pods = platform.get("deployment", "nebari-workflow-controller")
    return bool(platform.get("service", "wf-admission-controller")) and not pods


def _scraped_keycloak(platform: Platform) -> str | None:
    prometheus = platform.own_values("nebari", "prometheus", "prometheusSpec")
    for job in _items(prometheus.get("additionalScrapeConfigs")):
        target = item_at(job, "static_configs", 0, "targets", 0)
        if item_at(job, "job_name") == "Keycloak Target" and isinstance(target, str):
            return target.partition(".")[0]
    return None


def _ceph_disk_size(platform: Platform) -> str | None:
    storage = platform.own_values(ceph.CLUSTER_RELEASE, "cephClusterSpec", "storage")
    disk = item_at(storage, "storageClassDeviceSets", 0, "volumeClaimTemplates", 0, "spec")
    size = item_at(disk, "resources", "requests", "storage")
    return size if isinstance(size, str) and _QUANTITY.fullmatch(size) else None


def _has_token_in_pod(platform: Platform) -> bool:
    pod = platform.get("deployment", "nebari-traefik-ingress", "spec", 0, "template", 0, "spec", 0)
    variables = _items(item_at(pod, "container", 0, "env"))
    return any(item_at(each, "name") == "CLOUDFLARE_DNS_API_TOKEN" for each in variables)


def _identity(old: LegacyResource) -> tuple[str, Any, Any]:
    if old.type == "helm_release":
        return "helmrelease", old.attributes.get("namespace"), old.attributes.get("name")
    with suppress(LookupError, TypeError, AttributeError):  # The matching reports any damage.
        if found := legacy_identity(old):
            return found
    return "", None, None


def _values_document(text: str) -> Any:
    """Parse a release's values.

    The generated ones are JSON, and large enough for a YAML parser to be slow.
    """
    return json.loads(text) if text.startswith('{"') else YAML(typ="safe").load(text)


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _mapping(old: LegacyResource, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict | None):
        raise _damaged(old)
    return value or {}


def _damaged(old: LegacyResource) -> RepotError:
    return RepotError(
        f"{old.full_address or old.address} in Nebari's state has values that are not as Nebari "
        "writes them. Restore that state from a backup."
    )
