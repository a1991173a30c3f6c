from pathlib import Path

from repot import testing


def test_hub_mounts_the_home_volume_and_knows_no_conda_store():
    declared = testing.run(Path(__file__).parent, config={"domain": "hub.example.com"})

    settings = declared.one("Release", "hub").inputs["values"]["custom"]
    assert settings["home-pvc"] == "jupyterhub-dev-share"
    assert "conda-store-pvc" not in settings
    assert declared.exports["url"] == "https://hub.example.com/"
    assert declared.secret_exports == {"root_password"}
