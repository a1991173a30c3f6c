"""PostgreSQL, restic, and the two Keycloaks as they run on PostgreSQL."""

import shutil
from pathlib import Path

from tools.sandbox.keycloak.distribution import Distribution
from tools.sandbox.runtime import programs
from tools.sandbox.settings import KEYCLOAK_VERSIONS
from tools.toolchain.cache import Part
from tools.toolchain.programs import conda, run


class _BuiltForPostgres(Distribution):
    """Quarkus fixes the kind of database as it builds."""

    @property
    def _part(self) -> Part:
        return Part(f"keycloak/{self.version}-postgres")

    def install(self) -> None:
        usual = Distribution(self.version)
        usual.install()

        def build(home: Path) -> None:
            shutil.copytree(usual.home, home, ignore=shutil.ignore_patterns("h2"))
            options = ("--db=postgres", "--http-relative-path=/auth")
            run(
                home / "bin/kc.sh",
                "build",
                *options,
                environment={"JAVA_HOME": str(self.java_home)},
            )

        self._part.ensure(self.version, build)


OLD_KEYCLOAK = Distribution(KEYCLOAK_VERSIONS["2025.10"])
NEW_KEYCLOAK = _BuiltForPostgres(KEYCLOAK_VERSIONS["2026.3"])


def postgres(major: int) -> Path:
    return conda(f"postgresql-{major}", f"postgresql={major}", "tzdata") / "bin"


def restic() -> Path:
    """The folder with it, and with a Python for the steps that use the hub's image."""
    return conda("restic", "restic=0.18.1", "python=3.11") / "bin"


def install() -> None:
    postgres(11)
    postgres(17)
    restic()
    programs.tools()
    OLD_KEYCLOAK.install()
    NEW_KEYCLOAK.install()
