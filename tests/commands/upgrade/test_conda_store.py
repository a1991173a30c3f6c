"""Which Jobs the step `conda-store` runs. tests/conda_store/ runs the Jobs themselves."""

from contextlib import nullcontext
from unittest import mock

import pytest

from repot.commands.upgrade import conda_store
from repot.config import load_config
from repot.config.job_site import job_site
from repot.errors import RepotError
from repot.model.releases import RELEASES


@pytest.mark.parametrize(
    ("digest", "outcome", "last"),
    [
        ("same", nullcontext(), "database"),
        ("other", pytest.raises(RepotError, match="A build wrote to MinIO"), "recheck"),
    ],
)
def test_database_is_copied_only_if_the_files_are_unchanged(
    write_config, monkeypatch, digest, outcome, last
):
    config, jobs = load_config(write_config()), mock.Mock()
    jobs.run.side_effect = ["a warning\nsame\n", f"{digest}\n", ""]
    monkeypatch.setattr(conda_store, "jobs_of", lambda _: jobs)
    monkeypatch.setattr(conda_store, "pauses_of", mock.Mock())
    monkeypatch.setattr(conda_store, "site_of", lambda _: job_site(config, RELEASES["2026.3"], {}))
    step = conda_store.CondaStore(mock.Mock(**{"deployment.config": config}))

    step.copy_ahead()
    with outcome:
        step.copy()

    assert jobs.run.call_args.args[0] == f"repot-upgrade-conda-store-{last}"
