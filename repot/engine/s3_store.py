"""The state store on S3, or on a service that speaks its protocol."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

from repot.engine.stores import OURS
from repot.errors import RepotError


class BucketStore:
    def __init__(self, url: str, within: str = OURS) -> None:
        try:
            import boto3
            from botocore.config import Config
        except ModuleNotFoundError:
            raise RepotError(
                "State on S3 needs boto3. Install repot with its extra [aws]."
            ) from None
        parts = urlsplit(url)
        options = dict(parse_qsl(parts.query))
        self._url, self._bucket = url, parts.netloc
        self._prefix = f"{parts.path.strip('/')}/{within}/".lstrip("/")
        endpoint = options.get("endpoint")
        if endpoint and "://" not in endpoint:
            endpoint = f"{'http' if options.get('disableSSL') == 'true' else 'https'}://{endpoint}"
        by_path = "true" in (options.get("s3ForcePathStyle"), options.get("use_path_style"))
        with self._tolerating():
            self._s3 = boto3.Session(profile_name=options.get("profile")).client(
                "s3",
                region_name=options.get("region"),
                endpoint_url=endpoint,
                config=Config(s3={"addressing_style": "path" if by_path else "auto"}),
            )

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
        with self._tolerating("PreconditionFailed", "ConditionalRequestConflict"):
            self._s3.put_object(Body=content, IfNoneMatch="*", **self._place(name))
            return True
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
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            yield
        except (BotoCoreError, ClientError) as error:
            if not isinstance(error, ClientError) or error.response["Error"]["Code"] not in codes:
                raise RepotError(f"The state store {self._url} cannot be used: {error}") from None
