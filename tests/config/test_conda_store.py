import pytest

from repot.config import validate_config

BUCKET = {"S3Storage": {"bucket_name": "ours"}}
NAMED = {"CondaStore": {"storage_class": "conda_store_server.storage.S3Storage"}}


@pytest.mark.parametrize(
    ("version", "block", "refused"),
    [
        ("2027.1.1", {"extra_settings": BUCKET}, ["conda_store.extra_settings.S3Storage"]),
        ("2027.1.1", {"extra_config": "c.S3Storage.region = 'a'"}, ["conda_store.extra_config"]),
        ("2027.1.1", {"extra_settings": BUCKET | NAMED}, []),
        ("2026.3.1", {"extra_settings": BUCKET}, []),
    ],
)
def test_bucket_that_would_be_passed_over_is_refused(write_config, version, block, refused):
    path = write_config("existing", {"nebari_version": version, "conda_store": block})

    errors = validate_config(path, environ={}).errors

    assert [each.key for each in errors if each.key.startswith("conda_store")] == refused
