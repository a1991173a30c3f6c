"""`repot kubeconfig`."""

import pytest

import repot


def test_output_does_not_replace_a_file_of_the_users(run, tmp_path):
    (tmp_path / "mine").write_text("notes")

    assert "exists" in run("kubeconfig", "-o", "mine")[2]
    assert (tmp_path / "mine").read_text() == "notes"


def test_existing_cluster_is_reached_by_the_operators_own_context(platform):
    with pytest.raises(repot.RepotError, match="your own kubeconfig, through its context loopback"):
        repot.kubeconfig(platform.config)
