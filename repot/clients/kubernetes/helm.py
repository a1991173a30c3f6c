"""Helm's own records of its releases, which it keeps in Secrets."""

import base64
import gzip
import json
import re
import subprocess
import tempfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from repot.clients.kubernetes.cluster import Cluster
from repot.config.limits import gunzip
from repot.errors import RepotError
from repot.model.properties import Properties

_UNFINISHED = "+unfinished"
_TIMEOUT_SECONDS = 30


class _AsHelmReads(yaml.CSafeLoader):  # type: ignore[misc]
    """A YAML loader that reads as Helm does. ruamel.yaml rejects the Keycloak chart's manifest."""


for _tag in ("timestamp", "value"):
    _AsHelmReads.add_constructor(f"tag:yaml.org,2002:{_tag}", _AsHelmReads.construct_yaml_str)


@dataclass(frozen=True, kw_only=True)
class Release:
    """One revision."""

    name: str
    namespace: str
    revision: int
    status: str
    record: Properties = field(repr=False)

    @property
    def values(self) -> Properties:
        """The values that it was given, without the chart's defaults."""
        return dict(self.record.get("config") or {})

    @property
    def was_complete(self) -> bool:
        """Whether all of its manifest has existed, which a failed revision's may never have."""
        return self.status == "deployed" or bool(self.record["info"].get("deleted"))

    @property
    def is_stuck(self) -> bool:
        return self.status.startswith("pending-") or self.status == "uninstalling"

    @property
    def is_reopened(self) -> bool:
        return str(self.record["chart"]["metadata"]["version"]).endswith(_UNFINISHED)

    @cached_property
    def manifest(self) -> list[Properties]:
        return self.objects()

    def objects(self, mentioning: str = "") -> list[Properties]:
        """Return the manifest's objects whose text has this pattern.

        A whole one can be megabytes.
        """
        texts = re.split(r"^---(?=\s)", self.record.get("manifest", ""), flags=re.MULTILINE)
        wanted = [text for text in texts if re.search(mentioning, text)]
        try:
            return list(flattened([yaml.load(text, _AsHelmReads) for text in wanted]))
        except yaml.YAMLError:  # It would quote the manifest, which has secrets.
            raise RepotError(f"Helm's manifest of the release {self.name} is not YAML.") from None


def flattened(documents: list[Any]) -> Iterator[Properties]:
    """Yield the objects in a manifest's documents, some of which are lists or empty."""
    for each in documents:
        if isinstance(each, dict) and isinstance(each.get("items"), list):
            yield from flattened(each["items"])
        elif isinstance(each, dict) and each.get("kind"):
            yield each


def read_releases(cluster: Cluster, namespace: str) -> dict[str, Release]:
    """Return the latest revision of each release, by name."""
    return {name: revisions[0] for name, revisions in read_histories(cluster, namespace).items()}


def read_histories(cluster: Cluster, namespace: str) -> dict[str, list[Release]]:
    """Return each release's revisions that are not superseded, the latest first."""
    # Nebari keeps every revision, and each holds its whole chart.
    secrets = cluster.listed(
        cluster.core.list_namespaced_secret,
        namespace,
        label_selector="owner=helm,status!=superseded",
        field_selector="type=helm.sh/release.v1",
    )
    histories: dict[str, list[Release]] = {}
    for release in sorted(map(_decoded, secrets), key=lambda each: -each.revision):
        histories.setdefault(release.name, []).append(release)
    return histories


def reopen(cluster: Cluster, release: Release) -> None:
    """Mark a release's latest revision so that the next deploy upgrades the release.

    Pulumi's provider ignores a release's status, and a refresh clears the engine's own note of
    a failure. It does compare the chart's version, so that gets a suffix.
    """
    record = json.loads(json.dumps(release.record))
    status = "failed" if release.is_stuck else release.status
    record["info"]["status"] = status
    if not release.is_reopened:
        record["chart"]["metadata"]["version"] += _UNFINISHED
    packed = base64.b64encode(base64.b64encode(gzip.compress(json.dumps(record).encode())))
    name = f"sh.helm.release.v1.{release.name}.v{release.revision}"
    patch = [
        # With this, the patch fails if a Helm that was still at work has finished meanwhile.
        {"op": "test", "path": "/metadata/labels/status", "value": release.status},
        {"op": "replace", "path": "/metadata/labels/status", "value": status},
        {"op": "replace", "path": "/data/release", "value": packed.decode()},
    ]
    with cluster.reaching():
        cluster.core.patch_namespaced_secret(
            name, release.namespace, patch, _request_timeout=_TIMEOUT_SECONDS
        )


def roll_back(target: Release, kubeconfig: str | None, context: str | None) -> str | None:
    """Roll a release back with the `helm` on PATH.

    If that fails, return its message, which may hold secrets.
    """
    command = ["helm", "rollback", target.name, str(target.revision), "--history-max=0"]
    command += [f"--namespace={target.namespace}", f"--kube-context={context or ''}"]
    with tempfile.TemporaryDirectory() as private:
        if kubeconfig is not None:  # Helm reads it several times, so it cannot be a pipe.
            Path(private, "kubeconfig").write_text(kubeconfig)
            command.append(f"--kubeconfig={private}/kubeconfig")
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return done.stderr.strip() if done.returncode else None


def _decoded(secret: Any) -> Release:
    try:
        packed = base64.b64decode(base64.b64decode(secret.data["release"]))
        record = json.loads(gunzip(f"The Secret {secret.metadata.name}", packed))
        return Release(
            name=record["name"],
            namespace=secret.metadata.namespace,
            revision=record["version"],
            status=record["info"]["status"],
            record=record,
        )
    except (ValueError, KeyError, TypeError, RecursionError, zlib.error):
        raise RepotError(
            f"The Secret {secret.metadata.name} in {secret.metadata.namespace} is not a release "
            "record that Helm could read. Restore it, or delete it if it is a stray one."
        ) from None
