"""ConfigMaps and Secrets, with the checksum that restarts the pods that mount them."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit.component import Component
from repot.components.kit.encoding import checksum
from repot.components.kit.site import Site

Texts = Mapping[str, pulumi.Input[str]]


@dataclass(frozen=True)
class Files:
    """A ConfigMap or a Secret. Whatever uses `name` is deployed after it."""

    name: pulumi.Output[str]
    """The object's name."""
    checksum: pulumi.Output[str]
    """A hash of its content, for `WorkloadArgs.checksums`."""
    secret: bool
    """Whether it is a Secret."""

    def volume(self, name: str, **source: Any) -> dict[str, Any]:
        if self.secret:
            return {"name": name, "secret": {"secretName": self.name, **source}}
        return {"name": name, "configMap": {"name": self.name, **source}}


def config_map(
    owner: Component, part: str, site: Site, name: pulumi.Input[str], texts: Texts, **metadata: Any
) -> Files:
    """Declare a ConfigMap as a child of `owner`."""
    declared = k8s.core.v1.ConfigMap(
        owner.part(part),
        metadata=site.metadata(name, **metadata),
        data=dict(texts) or None,  # The API server drops an empty one, and a refresh would differ.
        opts=owner.child(),
    )
    known = site.nebari.checksums if site.nebari else {}
    running = checksum(dict(texts)).apply(lambda ours: known.get(ours, ours))
    return Files(declared.metadata.name, running, secret=False)


def secret(
    owner: Component, part: str, site: Site, name: str, texts: Texts, **metadata: Any
) -> Files:
    """Declare a Secret as a child of `owner`."""
    # Not `stringData`: a key that is removed from it stays in the live Secret.
    encoded = {key: pulumi.Output.from_input(text).apply(_base64) for key, text in texts.items()}
    declared = k8s.core.v1.Secret(
        owner.part(part),
        metadata=site.metadata(name, **metadata),
        type="Opaque",
        data=encoded,
        opts=owner.child(),
    )
    return Files(declared.metadata.name, checksum(dict(texts)), secret=True)


def packaged_text(package: str, path: str) -> str:
    """Return a file that ships with repot, such as the code that a pod mounts."""
    return files(package).joinpath(path).read_text(encoding="utf-8")


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
