"""Install the Keycloak release that an image has: 15 on WildFly, or 26 on Quarkus."""

import os
import shutil
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from tools.sandbox.isolation import isolated
from tools.sandbox.settings import KEYCLOAK_VERSIONS
from tools.toolchain.cache import Part, digest, say
from tools.toolchain.programs import conda, run

HERE = Path(__file__).resolve().parent
LISTENER = HERE / "MetricsListener.java"
LISTENER_SERVICE = "META-INF/services/org.keycloak.events.EventListenerProviderFactory"


@dataclass(frozen=True)
class Distribution:
    version: str

    @property
    def quarkus(self) -> bool:
        return int(self.version.partition(".")[0]) >= 17

    @property
    def has_listener(self) -> bool:
        """Whether its chart adds the event listener for metrics. Release 2027.1 has no chart."""
        return self.version != KEYCLOAK_VERSIONS["2027.1"]

    @property
    def home(self) -> Path:
        return self._part.directory

    @property
    def data(self) -> Path:
        """The one folder that a running server writes to."""
        return self.home / ("data" if self.quarkus else "standalone")

    @property
    def java_home(self) -> Path:
        version = 17 if self.quarkus else 11
        return conda(f"openjdk-{version}", f"openjdk={version}") / "lib/jvm"

    @property
    def _part(self) -> Part:
        return Part(f"keycloak/{self.version}")

    def install(self) -> None:
        java = {"JAVA_HOME": str(self.java_home)}
        recipe = digest(*([LISTENER] if self.has_listener else []), HERE / "first_boot.py")
        self._part.ensure(recipe, lambda _home: self._install(java))

    def _install(self, java: dict[str, str]) -> None:
        say(f"Installing Keycloak {self.version} and creating its database (two minutes or so).")
        self.home.mkdir()
        name = "keycloak-quarkus-dist" if self.quarkus else "keycloak-server-dist"
        artifact = f"-Dartifact=org.keycloak:{name}:{self.version}:tar.gz"
        with tempfile.TemporaryDirectory() as directory:
            draft = Path(directory)
            fetch = ["-q", "-B", "dependency:copy", artifact, f"-DoutputDirectory={draft}"]
            if maven := shutil.which("mvn"):
                run(maven, *fetch, cwd=draft)
            else:
                run(conda("maven", "maven") / "bin/mvn", *fetch, cwd=draft, environment=java)
            archive = draft / f"{name}-{self.version}.tar.gz"
            run("tar", "--no-same-owner", "--strip-components=1", "-xzf", archive, cwd=self.home)
            if self.has_listener:
                self._add_listener(draft)
        if self.quarkus:
            options = ("--db=dev-file", "--http-relative-path=/auth")
            run(self.home / "bin/kc.sh", "build", *options, environment=java)
        boot = isolated(sys.executable, "-m", "tools.sandbox.keycloak.first_boot", self.version)
        run(*boot, cwd=HERE.parents[2])

    def _add_listener(self, classes: Path) -> None:
        jars = os.pathsep.join(map(str, self.home.rglob("*keycloak-*.jar")))
        run(self.java_home / "bin/javac", "-proc:none", "-cp", jars, "-d", classes, LISTENER)
        folder = self.home / ("providers" if self.quarkus else "standalone/deployments")
        with zipfile.ZipFile(folder / "metrics-listener.jar", "w") as jar:
            jar.write(classes / f"{LISTENER.stem}.class", f"{LISTENER.stem}.class")
            jar.writestr(LISTENER_SERVICE, f"{LISTENER.stem}\n")
