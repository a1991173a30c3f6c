"""A home directory in which Chromium trusts the platform's certificate."""

from pathlib import Path

from tools.toolchain.programs import require, run


def trusting_home(home: Path, certificate: Path) -> Path:
    """Make the folder, with that certificate trusted for its own server and for nothing else."""
    database = home / ".pki/nssdb"
    database.mkdir(parents=True)
    certutil = (require("certutil"), "-d", f"sql:{database}")
    run(*certutil, "-N", "--empty-password")
    run(*certutil, "-A", "-n", "platform", "-t", "P,,", "-i", certificate)
    return home
