"""With `object_storage`, an upgrade moves only the database, and the files stay in the bucket."""

import ssl
from urllib.parse import urlsplit

import httpx
import pytest

from repot.components import ObjectService, OutsideBucket
from repot.model.jobs.conda_store import database_job
from tests.conda_store.conftest import OLD, SHARE, declared, job_site
from tools.sandbox.object_store import ObjectStore

pytestmark = pytest.mark.full

PLAIN_ENDPOINT = "127.0.0.1:19300"


@pytest.fixture
def store(platform, tmp_path, monkeypatch):
    monkeypatch.setenv("SANDBOX_LOGS", str(tmp_path))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    started = ObjectStore(tmp_path, "key", "secret")
    yield started
    started._daemon.kill()  # No sandbox ends it here.


def test_old_builds_log_is_found_in_the_bucket(platform, store):
    store.client().create_bucket(Bucket="builds")
    keys = {"access_key": "key", "secret_key": "secret", "bucket_name": "builds"}
    plain = {"internal_endpoint": PLAIN_ENDPOINT, "internal_secure": False}
    platform.add_builds("S3Storage", keys | plain)
    service = ObjectService(
        endpoint=store.endpoint, region="us-east-1", access_key_id="key", secret_access_key="secret"
    )
    platform.apply(declared(OutsideBucket(service=service, name="builds")))

    assert platform.job(database_job(job_site(OLD), "move", platform.new)).returncode == 0
    with platform.server() as client:
        link = client.get("/conda-store/api/v1/build/1/logs/").headers["location"]

    trusted = ssl.create_default_context(cafile=store.ca_file)
    assert urlsplit(link).netloc == store.host
    assert httpx.get(link, verify=trusted, trust_env=False).text == "<script>built</script>"
    assert list(platform.disk(SHARE).iterdir()) == []
