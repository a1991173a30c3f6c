"""Writes a Secret or a ConfigMap for other programs to read."""

from base64 import b64encode
from collections.abc import Mapping

from repot.clients.kubernetes.cluster import TIMEOUT, Cluster
from repot.errors import RefusedError

_OWNER = "repot/published-for"


def publish(
    cluster: Cluster, kind: str, namespace: str, name: str, owner: str, texts: Mapping[str, str]
) -> None:
    """Write a secret or a config_map, as `kind` says.

    One that was not written for this owner is left alone.
    """
    listing, create, replace = (
        getattr(cluster.core, f"{verb}_namespaced_{kind}") for verb in ("list", "create", "replace")
    )
    if kind == "secret":
        texts = {key: b64encode(text.encode()).decode() for key, text in texts.items()}
    found = cluster.listed(listing, namespace, field_selector=f"metadata.name={name}")
    if found and (found[0].metadata.annotations or {}).get(_OWNER) != owner:
        raise RefusedError(f"{namespace}/{name} exists, and is not {owner}'s. Choose another name.")
    with cluster.reaching():
        if not found:
            metadata = {"name": name, "annotations": {_OWNER: owner}}
            create(namespace, {"metadata": metadata, "data": dict(texts)}, **TIMEOUT)
        elif found[0].data != texts:
            found[0].data = dict(texts)
            replace(name, namespace, found[0], **TIMEOUT)
