"""The route to MinIO, which the releases before 2027.1 have."""

import pytest

pytestmark = [pytest.mark.live, pytest.mark.full]


def test_download_reaches_minio(site):
    answer = site.visitor().get(f"{site.url}:9080/conda-store/logs/1.log")

    assert answer.json()["path"] == "/conda-store/logs/1.log"


@pytest.mark.parametrize("method", ["PUT", "POST", "DELETE"])
def test_nothing_but_a_download_reaches_minio(site, method):
    answer = site.visitor().request(method, f"{site.url}:9080/conda-store/logs/1.log")

    assert answer.status_code == 405
