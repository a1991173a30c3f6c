"""SeaweedFS, a real S3-compatible server, for tests of `object_storage`.

`python -m tools.sandbox.object_store` installs it, which a sandbox has no network for.
"""

import json
import os
from functools import partial
from ipaddress import ip_address
from pathlib import Path
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from cryptography import x509

from tools.sandbox import command_line
from tools.sandbox.authority import Authority
from tools.sandbox.servers import Daemon
from tools.toolchain import ToolError
from tools.toolchain.programs import conda

PACKAGE = "seaweedfs=4.18"
# Each also takes the port that is 10000 higher.
_PORTS = {"master": 19333, "volume": 19380, "filer": 19388, "s3": 19300}
_TLS_PORT = 19443


def program() -> Path:
    return conda("seaweedfs", PACKAGE, dependencies=False) / "bin/weed"


class ObjectStore:
    """One server with one pair of keys. It ends with the sandbox, like the others."""

    host = f"127.0.0.1:{_TLS_PORT}"
    endpoint = f"https://{host}"

    def __init__(self, directory: Path, access_key: str, secret_key: str) -> None:
        if "SANDBOX_LOGS" not in os.environ:
            raise ToolError("SeaweedFS listens on fixed ports, so start it inside a sandbox.")
        self._identities = directory / "identities.json"
        self._allow(access_key, secret_key)
        authority = Authority(directory / "authority", "Object store")
        self.ca_file = authority.file
        chain = authority.issue(x509.IPAddress(ip_address("127.0.0.1")))
        options = {
            "dir": directory,
            "ip": "127.0.0.1",
            **{f"{part}.port": port for part, port in _PORTS.items()},
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 8,
            "volume.max": 100,
            "volume.preStopSeconds": 0,
            "s3": "true",
            "s3.config": self._identities,
            "s3.port.https": _TLS_PORT,
            "s3.port.iceberg": 0,
            "s3.cert.file": chain,
            "s3.key.file": chain,
            "s3.allowDeleteBucketNotEmpty": "false",  # As other services have it.
        }
        flags = [f"-{name}={value}" for name, value in options.items()]
        log = Path(os.environ["SANDBOX_LOGS"], "seaweedfs.log")
        self._launch = partial(Daemon, [program(), "server", *flags], log, directory)
        self._start()

    def rotate(self, access_key: str, secret_key: str) -> None:
        """The old keys stop working. The server reads them only as it starts."""
        self._allow(access_key, secret_key)
        self._daemon.process.terminate()
        self._daemon.process.wait()
        self._start()

    def client(self, keys: tuple[str, str] | None = None) -> Any:
        access_key, secret_key = keys or self.keys
        return boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            region_name="us-east-1",
            aws_access_key_id=access_key,
            aws_secret_access_key=secret_key,
            verify=str(self.ca_file),
            config=Config(signature_version="s3v4", retries={"total_max_attempts": 1}),
        )

    def _start(self) -> None:
        self._daemon = self._launch()
        self._daemon.wait_until(self._answers)

    def _allow(self, access_key: str, secret_key: str) -> None:
        self.keys = access_key, secret_key
        identity = {
            "name": "operator",
            "credentials": [{"accessKey": access_key, "secretKey": secret_key}],
            "actions": ["Admin", "Read", "Write", "List", "Tagging"],
        }
        self._identities.write_text(json.dumps({"identities": [identity]}))

    def _answers(self) -> None:
        try:
            s3 = self.client()
            for each in s3.list_buckets()["Buckets"]:  # Their volumes come back a little later.
                for item in s3.list_objects_v2(Bucket=each["Name"]).get("Contents", ()):
                    s3.get_object(Bucket=each["Name"], Key=item["Key"])["Body"].read()
        except (BotoCoreError, ClientError) as error:
            raise ConnectionError from error


def main() -> int:
    program()
    return 0


if __name__ == "__main__":
    command_line.exit_with(main)
