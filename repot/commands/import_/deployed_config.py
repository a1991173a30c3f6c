"""The copy of its config that a deployment keeps in the cluster."""

import base64
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from repot.clients.kubernetes.cluster import Cluster
from repot.config import Config
from repot.config.lock import Identity
from repot.errors import RefusedError
from repot.model.nebari import CONFIG_NAME
from repot.model.properties import Properties

_SECRET = "nebari-config-yaml"
# The copy has the password in use, and the config's own has no effect by now.
_ROOT_PASSWORD = "security.keycloak.initial_root_password"


@dataclass(frozen=True)
class DeployedConfig:
    """The config that the running deployment was made with, and how the present one differs."""

    differing_keys: tuple[str, ...] = ()
    # As a file, if it differs and is one that repot accepts.
    text: bytes | None = field(default=None, repr=False)

    @property
    def remark(self) -> str:
        keys = ", ".join(f"`{key}`" for key in self.differing_keys)
        return f"The config differs from the one last deployed in {keys}."


def read_deployed_config(cluster: Cluster, config: Config) -> DeployedConfig:
    """Read Nebari's copy of the config from the cluster, and refuse another deployment's.

    `config` must have its looked-up values.
    """
    copy = _copy(cluster, config.namespace)
    if copy is None:
        return DeployedConfig()
    differing = tuple(key for key in _differing(copy, config.revealed()) if key != _ROOT_PASSWORD)
    try:
        deployed = Config.model_validate(copy)
    except ValidationError:
        _require_same(config, {key: copy.get(key) for key in ("project_name", "provider")})
        return DeployedConfig(differing)
    identity = Identity.of(deployed)
    _require_same(config, identity.keys)
    if identity.release != config.release:
        identity.require_same(config)
    return DeployedConfig(differing, deployed.as_file() if differing else None)


def _copy(cluster: Cluster, namespace: str) -> Properties | None:
    secrets = cluster.core.list_namespaced_secret
    for each in cluster.listed(secrets, namespace, field_selector=f"metadata.name={_SECRET}"):
        with suppress(KeyError, TypeError, ValueError, YAMLError):
            return dict(YAML(typ="safe").load(base64.b64decode(each.data[CONFIG_NAME])))
    return None


def _require_same(config: Config, theirs: Properties) -> None:
    ours = Identity.of(config).keys
    for key, value in theirs.items():
        if ours.get(key) != value:
            raise RefusedError(
                f"The namespace {config.namespace} holds another deployment: its `{key}` is "
                f"{value}, and this config's is {ours.get(key)}. Use that deployment's config."
            )


def _differing(was: Any, now: Any, *path: str) -> Iterator[str]:
    if isinstance(was, dict) and isinstance(now, dict):
        for key in sorted(was | now, key=str):
            yield from _differing(was.get(key), now.get(key), *path, str(key))
    elif was != now:
        yield ".".join(path)
