"""PostgreSQL, restic, and each Keycloak as it runs on PostgreSQL."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from repot.components.identity.server import BUILD_OPTIONS
from tools.sandbox.keycloak.distribution import Distribution
from tools.sandbox.runtime import programs
from tools.sandbox.settings import KEYCLOAK_VERSIONS
from tools.toolchain.cache import Part
from tools.toolchain.programs import conda, run


@dataclass(frozen=True)
class _BuiltForPostgres(Distribution):
    """A Keycloak that is built for PostgreSQL, since Quarkus fixes the kind of database then."""

    # A server that is started with the options of its build does not build itself again.
    options: Mapping[str, str] = field(default_factory=dict)

    @property
    def _part(self) -> Part:
        return Part(f"keycloak/{self.version}-postgres")

    def install(self) -> None:
        usual = Distribution(self.version)
        usual.install()

        def build(home: Path) -> None:
            shutil.copytree(usual.home, home, ignore=shutil.ignore_patterns("h2"))
            variables = {"KC_DB": "postgres", "KC_HTTP_RELATIVE_PATH": "/auth", **self.options}
            variables["JAVA_HOME"] = str(self.java_home)
            run(home / "bin/kc.sh", "build", environment=variables)

        self._part.ensure([self.version, self.options] if self.options else self.version, build)


KEYCLOAK_15 = Distribution(KEYCLOAK_VERSIONS["2025.10"])
OLDER_KEYCLOAK_26 = _BuiltForPostgres(KEYCLOAK_VERSIONS["2026.3"])
KEYCLOAK = _BuiltForPostgres(KEYCLOAK_VERSIONS["2027.1"], BUILD_OPTIONS)


def postgres(major: int) -> Path:
    return conda(f"postgresql-{major}", f"postgresql={major}", "tzdata") / "bin"


def restic() -> Path:
    """Return the folder with it, and with a Python for the steps that use the hub's image."""
    return conda("restic", "restic=0.18.1", "python=3.11") / "bin"


def install(with_older: bool) -> None:
    postgres(18)
    restic()
    programs.tools()
    KEYCLOAK.install()
    if with_older:
        postgres(11)
        postgres(17)
        KEYCLOAK_15.install()
        OLDER_KEYCLOAK_26.install()
