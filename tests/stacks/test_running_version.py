import pytest

from repot.model.nodes import RUNNING_VERSION_VARIABLE
from repot.stacks.clouds import live


@pytest.mark.parametrize(
    ("configured", "running", "declared"),
    [
        ("1.9", "1.10", "1.10"),
        ("1.33", "1.33.5", "1.33"),
        ("1.33.2", "1.33.10", "1.33.10"),
        ("1.33.1-do.0", "1.33.1-do.2", "1.33.1-do.2"),
        ("1.34", "1.33", "1.34"),
        ("1.33", "", "1.33"),
    ],
)
def test_cluster_is_never_taken_back(monkeypatch, configured, running, declared):
    warnings = []
    monkeypatch.setenv(RUNNING_VERSION_VARIABLE, running)
    monkeypatch.setattr(live, "warn", warnings.append)

    assert live.at_least_running(configured) == declared
    assert len(warnings) == (configured != declared)
