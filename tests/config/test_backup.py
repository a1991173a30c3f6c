import pytest

from repot.config import load_config, validate_config

BUCKET = {"repository": "s3:s3.example.com/backups"}


@pytest.mark.parametrize(
    ("block", "key"),
    [
        ({"repository": "s3.example.com/backups"}, "repository"),
        ({"repository": "/backup/home", "claim": "a"}, "repository"),
        ({"repository": "/mnt/../backup/home", "claim": "a"}, "repository"),
        ({"repository": "/mnt/backups"}, "claim"),
        ({"repository": "rclone:drive:backups"}, "image"),
        (BUCKET | {"claim": "a"}, "claim"),
        (BUCKET | {"schedule": "0 2 * * *"}, "password"),
        (BUCKET | {"password": " "}, "password"),
        (BUCKET | {"environment": {"RESTIC_PASSWORD": "a"}}, "environment.RESTIC_PASSWORD"),
        *(
            (BUCKET | {"password": "a", "schedule": each}, "schedule")
            for each in (
                "daily",
                "0 2 * *",
                "60 2 * * *",
                "0 2 0 * *",
                "0 5-2 * * *",
                "*/0 * * * *",
            )
        ),
    ],
)
def test_wrong_setting_is_named(write_config, block, key):
    report = validate_config(write_config("existing", {"backup": block}), environ={})

    assert [each.key for each in report.errors] == [f"backup.{key}"]


def test_database_that_an_override_has_moved_is_said_to_be_left_out(write_config):
    moved = {"backup": BUCKET, "jupyterhub.overrides": {"hub": {"db": {"type": "postgres"}}}}

    (warning,) = validate_config(write_config("existing", moved), environ={}).warnings

    assert "leaves out the part hub" in warning.message


def test_password_variables_and_files_are_masked(write_config):
    block = {
        "repository": "rest:https://ada:marker@example.com/",
        "password": "marker",
        "environment": {"KEY": "marker"},
        "files": {"key.json": "marker"},
    }

    assert "marker" not in str(load_config(write_config("existing", {"backup": block})).masked())
