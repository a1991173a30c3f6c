"""`repot support`."""

from zipfile import ZipFile

import repot


def test_output_does_not_replace_a_file_of_the_users(run, tmp_path):
    (tmp_path / "mine").write_text("notes")

    assert "exists" in run("support", "-o", "mine")[2]
    assert (tmp_path / "mine").read_text() == "notes"


def test_zip_is_private_and_holds_no_generated_secret(platform, tmp_path):
    names = repot.support(platform.config, output=tmp_path / "support.zip")

    with ZipFile(tmp_path / "support.zip") as bundle:
        text = "".join(bundle.read(name).decode() for name in names)
    assert "demo" in text
    assert not [label for label, value in platform.secrets().items() if value in text]
    assert (tmp_path / "support.zip").stat().st_mode & 0o077 == 0
