from repot.components.kit.minio import Minio, MinioArgs


def test_overrides_apply_except_to_the_keys_buckets_and_size(declare, site):
    overrides = {
        "persistence": {"size": "1Gi", "storageClass": "fast"},
        "secretKey": {"password": "chosen"},
        "defaultBuckets": "other",
    }
    args = MinioArgs(
        site=site,
        release_name="logs-minio",
        buckets=["chunks", "ruler"],
        size="50Gi",
        holds="the logs",
        overrides=overrides,
    )

    release = declare(lambda: Minio("store", args))["kubernetes:helm.sh/v3:Release", "store"]

    values = release.plain["values"]
    assert values["persistence"] == {"size": "50Gi", "storageClass": "fast"}
    assert values["secretKey"] == {"password": "store-password-value"}
    assert values["defaultBuckets"] == "chunks ruler"
    assert values["nodeSelector"] == {"pool": "general"}
    assert release.protect
