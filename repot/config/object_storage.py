"""Buckets outside the cluster, in place of its two MinIO servers."""

import hashlib
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import AfterValidator, Field, SecretStr

from repot.config.base import Positive, Section, matching
from repot.config.findings import Finding
from repot.config.keys import select

if TYPE_CHECKING:
    from repot.config.root import Config

_BLOCK = "object_storage"
# The one region for which a request to make a bucket names no location.
DEFAULT_REGION = "us-east-1"
_LONGEST_NAME = 63
_REQUIRED = {
    "s3": ("endpoint", "access_key_id", "secret_access_key"),
    "vultr": ("cluster_id", "tier_id"),
}
# Each would lead a service to another store, with a part of this one's settings.
_RIVALS = (
    *(
        f"conda_store.extra_settings.S3Storage.{key}"
        for key in ("internal_endpoint", "bucket_name", "access_key", "secret_key")
    ),
    *(
        f"monitoring.overrides.loki.loki.storage.{key}"
        for key in ("type", "bucketNames", "s3.s3", "s3.endpoint", "s3.secretAccessKey")
    ),
)


def _endpoint(text: str) -> str:
    """Return an endpoint in one spelling, so that no other spelling looks like a move."""
    host = r"[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?"
    found = re.fullmatch(rf"(https?)://({host})(?::([1-9][0-9]{{0,4}}))?/?", text.lower())
    if not found or int(found[3] or 0) >= 2**16:
        raise ValueError("must be an address such as https://s3.example.com, with no path or keys")
    scheme, name, port = found.groups()
    is_usual = port in (None, {"http": "80", "https": "443"}[scheme])
    return f"{scheme}://{name}" if is_usual else f"{scheme}://{name}:{port}"


def _key(key: SecretStr) -> SecretStr:
    # Loki's chart runs its config as a template, keys included.
    if not re.fullmatch(r"[!-z|~]+", key.get_secret_value()):
        raise ValueError("must be ASCII text with no space, line break or brace, and not empty")
    return key


Key = Annotated[SecretStr, AfterValidator(_key)]
Region = Annotated[str, matching(r"[A-Za-z0-9][\w-]*", "a region such as us-east-1")]
BucketName = Annotated[
    str,
    matching(
        r"(?!.*\.\.)(?![\d.]+$)[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]",
        "3 to 63 lower-case letters, digits, '-' or '.', with a letter or digit at each end",
    ),
]


class BucketNames(Section):
    conda_store: BucketName | None = None
    loki: BucketName | None = None


class ObjectStorage(Section):
    dumped_if_set = (*_REQUIRED["s3"], *_REQUIRED["vultr"])

    type: Literal["s3", "vultr"] = "s3"
    endpoint: Annotated[str, AfterValidator(_endpoint)] | None = None
    region: Region = DEFAULT_REGION
    access_key_id: Key | None = None
    secret_access_key: Key | None = None
    cluster_id: Positive | None = None
    tier_id: Positive | None = None
    buckets: BucketNames = Field(default_factory=BucketNames)

    @property
    def location(self) -> str:
        """A text that identifies where the buckets are. It is in state, so its form is fixed."""
        if self.type == "vultr":
            return f"vultr {self.cluster_id} {self.tier_id}"
        # The endpoint may have been given as a secret.
        return f"s3 {hashlib.sha256(str(self.endpoint).encode()).hexdigest()[:16]} {self.region}"

    def bucket_names(self, deployment: str) -> dict[str, str]:
        """Return the buckets' names, by their keys under `buckets`."""
        return {
            user: name or f"{deployment}-{user}".lower().replace("_", "-")
            for user, name in self.buckets
        }

    def findings(self, config: "Config") -> Iterator[Finding]:
        yield from self._of_type()
        yield from self._of_names(config.deployment_name)
        data = config.revealed()
        for path, _ in (found for key in _RIVALS for found in select(data, key)):
            yield Finding(path, f"names another store than `{_BLOCK}` does; remove one of the two")
        if config.monitoring.overrides.minio:
            message = f"has no effect with `{_BLOCK}`, which installs no MinIO; remove it"
            yield Finding(("monitoring", "overrides", "minio"), message, warning=True)

    def _of_type(self) -> Iterator[Finding]:
        given = ((_BLOCK, "type"),)
        for kind, keys in _REQUIRED.items():
            for key in keys:
                is_set = getattr(self, key) is not None
                if kind == self.type and not is_set:
                    message = f"is required for `type: {kind}`; add it"
                    if key.startswith(("access", "secret")):
                        message += f", or set NEBARI_SECRET__{_BLOCK}__{key} (AWS_* is not read)"
                    yield Finding((_BLOCK, key), message, given=given)
                elif kind != self.type and is_set:
                    message = f"is only for `type: {kind}`; remove it"
                    yield Finding((_BLOCK, key), message, given=given)
        if self.type == "vultr" and self.region != DEFAULT_REGION:
            message = "is only for `type: s3`; at Vultr, `cluster_id` picks the place"
            yield Finding((_BLOCK, "region"), message, given=given)

    def _of_names(self, deployment: str) -> Iterator[Finding]:
        names = self.bucket_names(deployment)
        for user, name in names.items():
            if len(name) > _LONGEST_NAME:
                message = "is required, as the deployment's name is too long for a bucket; add it"
                yield Finding((_BLOCK, "buckets", user), message)
        if names["loki"] == names["conda_store"]:
            yield Finding((_BLOCK, "buckets", "loki"), "is conda-store's bucket too; name another")
