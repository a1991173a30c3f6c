"""The state store on S3, or on a service that speaks its protocol."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from repot.errors import RepotError
from repot.state.store import OURS

# A service's own words for these can quote the key. The answer to a HEAD has only its status.
_BAD_CREDENTIALS = re.compile(r"Signature|Token|AccessKey|AuthorizationHeader|^403$")
# From 1.36 boto3 adds checksums to every upload, which other services reject or store as content.
_PLAIN_BODIES = {
    "request_checksum_calculation": "when_required",
    "response_checksum_validation": "when_required",
}


def s3_client(url: str, keys: tuple[str, str] | None = None) -> Any:
    """Return a client for a URL, read as Pulumi does. Without `keys`, also sign in as it does."""
    options, endpoint = _options(url), _endpoint(url)
    by_path = "true" in (options.get("s3ForcePathStyle"), options.get("use_path_style"))
    style = {"addressing_style": "path" if by_path else "auto"}
    return boto3.Session(*(keys or ()), profile_name=options.get("profile")).client(
        "s3",
        region_name=options.get("region"),
        endpoint_url=endpoint,
        config=Config(s3=style, **(_PLAIN_BODIES if endpoint else {})),
    )


def cause(url: str, error: Exception) -> str:
    """Return why a call failed, with no key in it."""
    code = _code(error)
    if code == "NotImplemented" and getattr(error, "operation_name", "") == "PutObject":
        return (
            "it has no conditional writes (If-None-Match), without which two runs could change "
            "the deployment at once. Choose another `state.url`."
        )
    if not (isinstance(error, NoCredentialsError) or _BAD_CREDENTIALS.search(code)):
        return str(error)
    found = f"it does not accept the credentials ({code})" if code else "there are no credentials"
    if not (endpoint := _endpoint(url)):
        return f"{found}."
    return (
        f"{found}. Give the S3 keys for {endpoint} as AWS_ACCESS_KEY_ID and "
        "AWS_SECRET_ACCESS_KEY, or in the profile that AWS_PROFILE names. Pulumi reads no others."
    )


def _code(error: Exception) -> str:
    response = getattr(error, "response", None) or {}
    return str(response.get("Error", {}).get("Code", ""))


def _options(url: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(url).query))


def _endpoint(url: str) -> str | None:
    options = _options(url)
    endpoint = options.get("endpoint")
    if endpoint and "://" not in endpoint:
        return f"{'http' if options.get('disableSSL') == 'true' else 'https'}://{endpoint}"
    return endpoint


class BucketStore:
    """A `Store` in an S3 bucket."""

    def __init__(self, url: str, within: str = OURS) -> None:
        parts = urlsplit(url)
        self._url, self._bucket = url, parts.netloc
        self._prefix = f"{parts.path.strip('/')}/{within}/".lstrip("/")
        self._is_elsewhere = _endpoint(url) is not None
        with self._tolerating():
            self._s3 = s3_client(url)

    def exists(self) -> bool:
        with self._tolerating("404", "NoSuchBucket"):
            self._s3.head_bucket(Bucket=self._bucket)
            return True
        return False

    def read(self, name: str) -> bytes | None:
        with self._tolerating("NoSuchKey"):
            return bytes(self._s3.get_object(**self._place(name))["Body"].read())
        return None

    def write(self, name: str, content: bytes) -> None:
        with self._tolerating():
            self._s3.put_object(Body=content, **self._place(name))

    def create(self, name: str, content: bytes) -> bool:
        # Some other services ignore the condition. Reading before and after leaves a race of one
        # request, and the lease's loser then finds out before it applies anything.
        if self._is_elsewhere and self.read(name) is not None:
            return False
        with self._tolerating("PreconditionFailed", "ConditionalRequestConflict"):
            self._s3.put_object(Body=content, IfNoneMatch="*", **self._place(name))
            return not self._is_elsewhere or self.read(name) == content
        return False

    def delete(self, name: str) -> None:
        with self._tolerating():
            self._s3.delete_object(**self._place(name))

    def names(self, prefix: str) -> list[str]:
        with self._tolerating():
            pages = self._s3.get_paginator("list_objects_v2").paginate(
                Bucket=self._bucket, Prefix=self._prefix + prefix, Delimiter="/"
            )
            keys = [each["Key"] for page in pages for each in page.get("Contents", ())]
        return sorted(key.removeprefix(self._prefix) for key in keys)

    def _place(self, name: str) -> dict[str, str]:
        return {"Bucket": self._bucket, "Key": self._prefix + name}

    @contextmanager
    def _tolerating(self, *codes: str) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError) as error:
            if _code(error) not in codes:
                why = cause(self._url, error)
                raise RepotError(f"The state store {self._url} cannot be used: {why}") from None
