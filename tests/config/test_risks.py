"""Settings that expose or lose data, and what `status` lists as unprotected."""

import pytest

from repot.config import load_config, validate_config
from repot.config.exposures import exposures
from repot.config.lock import Adoption, Identity, Lock, Upgrades
from repot.config.risks import risks

EXTENSION = {"name": "site", "image": "example.com/site:1", "urlslug": "site"}
EXHIBIT = {"git": "https://example.com/a.git", "title": "A", "account": "a", "token": "t"}
GALLERY = {"jupyterlab.gallery_settings.exhibits": [EXHIBIT]}


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"tf_extensions": [EXTENSION]}, "private: true"),
        (
            {"tf_extensions": [EXTENSION | {"private": False, "keycloakadmin": True}]},
            "keycloakadmin",
        ),
        (GALLERY, "share_gallery_tokens"),
        ({"monitoring.minio_enabled": False}, "minio_enabled"),
        ({"amazon_web_services.existing_security_group_id": "sg-1"}, "existing_subnet_ids"),
    ],
)
def test_risky_setting_gets_a_warning(write_config, changes, named):
    path = write_config("aws", changes)

    (warning,) = validate_config(path).warnings
    assert named in str(warning)
    assert len(list(risks(load_config(path)))) == 1


def test_risk_that_was_chosen_is_no_warning(write_config):
    chosen = {
        "tf_extensions": [EXTENSION | {"private": False}],
        "jupyterlab.share_gallery_tokens": True,
    }

    assert validate_config(write_config("aws", GALLERY | chosen)).warnings == []


@pytest.mark.parametrize(
    ("provider", "stored", "remedies"),
    [
        ("aws", {"upgrades": Upgrades.at_creation()}, set()),
        ("existing", {"upgrades": Upgrades.at_creation()}, {"backup.schedule"}),
        ("gcp", {}, {"upgrade harden", "upgrade network"}),
        (
            "azure",
            {"adoption": Adoption(nebari_version="2025.10.1")},
            {"upgrade harden", "network_policy", "backup.schedule"},
        ),
    ],
)
def test_each_exposure_is_listed_with_its_remedy(write_config, provider, stored, remedies):
    config = load_config(write_config(provider))
    lock = Lock(identity=Identity.of(config), state_url="", secrets_provider="", **stored)

    said = " ".join(exposures(config, lock))

    known = ("upgrade harden", "upgrade network", "network_policy", "backup.schedule")
    assert {each for each in known if each in said} == remedies
