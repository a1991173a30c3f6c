"""`restore`: which Jobs run, in which order, and what stops them."""

import json

import pytest

import repot
from repot.model.jobs.backup import OCCUPIED_STATUS

RUN = "20270101T000000Z"


class Restic:
    """Answers for the Jobs. It has one whole backup, and those that the Jobs add."""

    def __init__(self, cluster):
        self.cluster, self.statuses, self.hub_replicas = cluster, {}, {}
        self.snapshots = [snapshot(part, RUN, "elsewhere", "request") for part in ("home", "hub")]

    def __call__(self, name, variables):
        hub = self.cluster.objects["deployments", "dev", "hub"]
        self.hub_replicas[name] = hub["spec"]["replicas"]
        if part := name.partition("repot-backup-")[2]:
            made = snapshot(part, variables["RUN"], variables["ORIGIN"], variables["REASON"])
            self.snapshots.append(made)
        return self.statuses.get(name, 0), json.dumps(self.snapshots)


def snapshot(part, run, origin, reason):
    tags = {"run": run, "origin": origin, "release": "2025.10", "reason": reason}
    tags |= {"part": part, "parts": part if reason == "restore" else "home+hub"}
    listed = [f"{key}={value}" for key, value in tags.items()]
    return {"id": f"{part}-{run}", "hostname": "demo-dev", "tags": listed}


@pytest.fixture
def restic(platform, monkeypatch):
    monkeypatch.setenv("RESTIC_REPOSITORY", "rest:http://backups.test/")
    monkeypatch.setenv("RESTIC_PASSWORD", "only for this test")
    spec = {"replicas": 1, "selector": {"matchLabels": {"component": "hub"}}, "template": {}}
    metadata = {"name": "hub", "namespace": "dev"}
    hub = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}
    platform.cluster.apply(hub)
    platform.cluster.job_outcome = Restic(platform.cluster)
    return platform.cluster.job_outcome


def steps(platform):
    """Return the Jobs that ran, but for those that only list the backups."""
    names = (name.removeprefix("repot-") for name in platform.cluster.jobs_run)
    return [name for name in names if name != "list-backups"]


def test_empty_folder_is_restored_once_the_whole_backup_has_been_read(platform, restic):
    done = repot.restore(platform.config, user="ada")

    assert steps(platform) == ["restore-vacancy", "restore-verify", "restore-home"]
    assert (done.backup.id, done.folder, done.replaced) == (RUN, "home/ada", None)


def test_folder_with_files_is_refused_without_overwrite(platform, restic):
    restic.statuses["repot-restore-vacancy"] = OCCUPIED_STATUS

    with pytest.raises(repot.RefusedError, match="There are files in home/ada"):
        repot.restore(platform.config, user="ada")

    assert steps(platform) == ["restore-vacancy"]


def test_database_is_refused_without_overwrite(platform, restic):
    with pytest.raises(repot.RefusedError, match="--overwrite"):
        repot.restore(platform.config, only=["hub"])

    assert platform.cluster.jobs_run == []


def test_database_is_backed_up_first_and_replaced_while_its_server_is_stopped(platform, restic):
    done = repot.restore(platform.config, only=["hub"], overwrite=True)

    assert steps(platform) == ["restore-verify", "backup-hub", "restore-hub"]
    assert done.replaced not in (None, RUN)
    assert [restic.hub_replicas[f"repot-{it}-hub"] for it in ("backup", "restore")] == [1, 0]


@pytest.mark.parametrize(
    ("failing", "said"), [("restore-verify", "is damaged"), ("backup-hub", "--skip-backup")]
)
def test_nothing_is_overwritten_after_an_earlier_step_has_failed(platform, restic, failing, said):
    restic.statuses[f"repot-{failing}"] = 1

    with pytest.raises(repot.RefusedError, match=said):
        repot.restore(platform.config, only=["hub"], overwrite=True)

    assert steps(platform)[-1] == failing


def test_server_starts_again_after_a_failed_restore(platform, restic):
    restic.statuses["repot-restore-hub"] = 1

    with pytest.raises(repot.RepotError, match="repot-restore-hub failed"):
        repot.restore(platform.config, only=["hub"], overwrite=True, skip_backup=True)

    assert platform.cluster.objects["deployments", "dev", "hub"]["spec"]["replicas"] == 1
