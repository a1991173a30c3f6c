from operator import itemgetter

import pytest

from repot.clients import wait
from repot.engine.cli_process import interrupted
from repot.errors import RepotError


def wait_for_one_that_never_settles():
    wait.wait_until_ready(lambda: {"status": "busy"}, itemgetter("status"), "the cluster", ["busy"])


def test_ctrl_c_ends_a_wait_for_the_cloud():
    with interrupted(), pytest.raises(KeyboardInterrupt):
        wait_for_one_that_never_settles()


def test_a_wait_that_runs_out_says_what_is_not_ready(monkeypatch):
    monkeypatch.setattr(wait, "_SETTLING_SECONDS", 0)

    with pytest.raises(RepotError, match="still working on the cluster"):
        wait_for_one_that_never_settles()
