"""A fresh checkout of a Nebari project, and the store that its import goes to."""

import json
import re
import shutil
from urllib.parse import urlsplit

import boto3

from tests.live.checkout import Folder
from tests.live.leaks import leaks

STACK_FILE = re.compile(r"\.pulumi/stacks/repot/([^/]+)\.json(?:\.zst)?$")


class Project(Folder):
    """It has no `stages/`, so import must find the states by itself."""

    def __init__(self, nebari, place):
        (place / "checkout").mkdir()
        super().__init__(place / "checkout")
        shutil.copy(nebari.config, self.config)
        self.lock = self.config.with_suffix(".lock")
        self._nebari, self._store = nebari, place / "state"
        # On AWS, the default is a bucket.
        where = [] if nebari.on_aws else ["--state-url", self._store.as_uri()]
        self.import_arguments = ["import", "--yes", *where]
        self._bucket = None

    def adopt(self, *options, status=0):
        """The import's report."""
        report = self.json(*self.import_arguments, *options, status=status)
        if self._nebari.on_aws and self.lock.exists():
            self._bucket = urlsplit(json.loads(self.lock.read_text())["state_url"]).netloc
        return report

    def files(self):
        return _contents(self.folder)

    def stacks(self):
        if self._nebari.on_aws:
            paths = [each.key for each in boto3.resource("s3").Bucket(self._bucket).objects.all()]
        else:
            paths = _contents(self._store)
        return {found[1] for path in paths if (found := STACK_FILE.search(path))}

    def stored(self):
        """Every file in the store, with its history, backups and earlier versions."""
        if not self._nebari.on_aws:
            return _contents(self._store)
        s3, bucket = boto3.client("s3"), {"Bucket": self._bucket}
        versions = s3.get_paginator("list_object_versions").paginate(**bucket).search("Versions")
        keys = [{"Key": each["Key"], "VersionId": each["VersionId"]} for each in versions if each]
        return {str(key): s3.get_object(**bucket, **key)["Body"].read() for key in keys}

    def leaks(self):
        """Where a secret has been printed or written, in clear or in base64."""
        places = self.stored() | self.files() | {"output": "\n".join(self.printed).encode()}
        del places[self.config.name]
        return leaks(self._nebari.secrets(), places)


def _contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}
