"""Run the script of a Job that uses Keycloak's image, as a local process."""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from repot.model.releases import RELEASES
from tools.sandbox.control_plane import Json
from tools.sandbox.keycloak.admin import ORIGIN
from tools.sandbox.keycloak.distribution import Distribution
from tools.sandbox.keycloak.server import QUICK_START

ReadSecret = Callable[[str], Mapping[str, str]]


def localise(
    container: Json, namespace: str, read_secret: ReadSecret, home: Path
) -> tuple[list[str], dict[str, str]]:
    """The container's command and variables, with the image's paths and the Service made local."""
    names = "|".join(release.keycloak_service for release in RELEASES.values())
    host = rf"({names})(\.{re.escape(namespace)}(\.svc(\.cluster\.local)?)?)?"
    service = re.compile(rf"http://{host}(:80)?(?![\w.:-])")
    variables: dict[str, str] = {}

    def resolve(text: str) -> str:
        # Kubernetes expands $(NAME), and turns $$ into $, before any shell sees the text.
        text = re.sub(
            r"\$\$|\$\((\w+)\)", lambda m: variables.get(m[1], m[0]) if m[1] else "$", text
        )
        return service.sub(ORIGIN, text).replace("/opt/keycloak", str(home))

    for variable in container.get("env", []):
        if "valueFrom" in variable:
            source = variable["valueFrom"]["secretKeyRef"]
            variables[variable["name"]] = read_secret(source["name"])[source["key"]]
        else:
            variables[variable["name"]] = resolve(variable.get("value", ""))
    return [*map(resolve, container.get("command", []) + container.get("args", []))], variables


def run_job(pod: Json, read_secret: ReadSecret, distribution: Distribution, log: Path) -> int:
    container, namespace = pod["spec"]["containers"][0], pod["metadata"]["namespace"]
    command, variables = localise(container, namespace, read_secret, distribution.home)
    with tempfile.TemporaryDirectory() as home, log.open("wb") as output:
        environment = {
            "PATH": f"{distribution.java_home}/bin{os.pathsep}{os.defpath}",
            "JAVA_HOME": str(distribution.java_home),
            # Java takes the home directory from the password file.
            "KC_OPTS": f"{QUICK_START} -Duser.home={home}",
            **variables,
            "HOME": home,
            "TMPDIR": home,
        }
        try:
            status = subprocess.call(
                command,
                cwd=home,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        except OSError as error:
            output.write(f"{error}\n".encode())
            return 127
    return 128 - status if status < 0 else status
