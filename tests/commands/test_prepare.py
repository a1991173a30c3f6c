"""`repot prepare`."""

import repot
from repot.model.stages import STAGES


def test_running_deployment_is_only_described_and_its_passphrase_left_out(platform, monkeypatch):
    monkeypatch.setattr("repot.commands.prepare.search_path", dict)  # It needs the Pulumi CLI.

    prepared = repot.prepare(platform.config)

    assert prepared.stacks == [f"demo-dev.{stage}" for stage in STAGES]
    assert (prepared.directory / "Pulumi.yaml").is_file()
    assert "only for this test" not in prepared.environment.values()
    assert platform.world.history == []
