import pytest

from tests import support
from tests.memory.platform import Platform


@pytest.fixture(scope="session")
def first_deployed(tmp_path_factory):
    settings = support.edited(support.example("existing"), support.OLDEST)
    return Platform.deployed(tmp_path_factory.mktemp("deployed"), settings)


@pytest.fixture
def platform(first_deployed, tmp_path):
    """A deployment of release 2025.10 in memory, which is this test's own."""
    with first_deployed.copy_to(tmp_path / "checkout").running() as platform:
        yield platform
