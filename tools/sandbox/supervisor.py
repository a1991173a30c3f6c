"""The inside of a sandbox: start every server, report how to reach them, and wait.

Usage, under `isolation.isolated`: supervisor SCRATCH LOGS SETTINGS_AS_JSON
"""

import json
import logging
import os
import shutil
import socket
import sys
import threading
import traceback
from pathlib import Path

from repot.model.releases import AUTOSCALER_CHARTS, RELEASES
from tools.sandbox import aws, aws_nodes, control_plane, gcp, node
from tools.sandbox.control_plane import Api, ControlPlane, Json
from tools.sandbox.gateway import Gateway, Route
from tools.sandbox.ingress import Ingress
from tools.sandbox.keycloak.distribution import Distribution
from tools.sandbox.keycloak.pods import KeycloakPods
from tools.sandbox.keycloak.server import Keycloak
from tools.sandbox.kubelet import Kubelet
from tools.sandbox.relays import unverified
from tools.sandbox.repositories import Repositories
from tools.sandbox.runtime import older_traefik
from tools.sandbox.runtime.processes import DIRECTORY, Processes
from tools.sandbox.servers import http_server, in_background
from tools.sandbox.settings import (
    EXAMPLE_CHART,
    KEYCLOAK_VERSIONS,
    STAGING_DOMAIN,
    STAGING_NAMESPACE,
    STAGING_RELEASE,
    Port,
    Settings,
)
from tools.toolchain import ToolError
from tools.toolchain.programs import require, run


def start(settings: Settings, scratch: Path, logs: Path) -> dict[str, str]:
    """Return a client's variables. Keycloak is still booting then; its pod waits for it."""
    if settings.provider == "gcp":
        gateway = Gateway(scratch / "gateway", [Route(gcp.HOSTS, gcp.start(scratch / "bin"))])
        return gateway.start(Port.GATEWAY) | _own_variables(settings, scratch, logs)
    on_aws = settings.provider == "aws"
    platform = aws.PLATFORM if on_aws else node.GENERIC
    _resolve_to_loopback(scratch, settings.domain, STAGING_DOMAIN, *platform.load_balancer.values())
    distribution = Distribution(KEYCLOAK_VERSIONS[settings.release])
    keycloak = None if settings.runs_pods else Keycloak(distribution, scratch / "keycloak", logs)
    routes = [_domain_route(settings), *_serve_charts(settings, scratch / "charts")]

    cluster = ControlPlane(scratch / "control-plane", logs)
    programs = [control_plane.programs() / name for name in ("kubectl", "helm")]
    if on_aws:
        api, credentials = _start_eks(cluster, scratch, logs), aws.ENVIRONMENT
        routes.append(Route(aws.ENDPOINTS, Port.KUBERNETES, own_tls=True))
        routes.append(Route("*.amazonaws.com", Port.MOTO))
        programs.append(aws.programs() / "aws")
    else:
        api = cluster.start([], ["--service-cluster-ip-range=10.96.0.0/16"])
        (Path.home() / ".kube").mkdir()
        credentials = {
            "KUBECONFIG": str(shutil.copy(cluster.kubeconfig, Path.home() / ".kube/config"))
        }

    node.start(api, platform)
    if keycloak:
        kubelet = _imitate_pods(api, keycloak, settings.staging, scratch, logs)
    else:
        kubelet = _run_pods(api, settings.platform, scratch, logs)
    if settings.staging:
        routes.append(Route(STAGING_DOMAIN, Port.STAGING_INGRESS, own_tls=True))
    api.follow("pods", kubelet.sync)
    for program in programs:
        (scratch / "bin" / program.name).symlink_to(program)
    return {
        **Gateway(scratch / "gateway", routes).start(Port.GATEWAY),
        **credentials,
        **_own_variables(settings, scratch, logs),
        "SANDBOX_KUBECONFIG": str(cluster.kubeconfig),
    }


def _imitate_pods(
    api: Api, keycloak: Keycloak, has_staging: bool, scratch: Path, logs: Path
) -> Kubelet:
    """Return a kubelet that runs no pod, and only keeps Keycloak in step with them."""
    staging = _start_staging(api, scratch, logs) if has_staging else None

    def is_main(namespace: str) -> bool:
        return not (staging and staging.serves(namespace))

    Ingress(api, scratch / "ingress", is_main).start(lambda: ("127.0.0.1", Port.KEYCLOAK_HTTPS))
    pods = KeycloakPods(api, keycloak, logs, is_main)
    in_background(pods.follow_database)

    def act(pod: Json) -> int:
        own = pods if staging is None or is_main(pod["metadata"]["namespace"]) else staging
        return own.act(pod)

    return Kubelet(api, act)


def _run_pods(api: Api, has_platform: bool, scratch: Path, logs: Path) -> Kubelet:
    processes = Processes(api, scratch, logs, has_platform)
    if has_platform:
        older_traefik.serve_api()
    else:
        Ingress(api, scratch / "ingress", lambda _namespace: True).start(lambda: processes.keycloak)
    return Kubelet(api, lambda _pod: 0, processes)


def _start_staging(api: Api, scratch: Path, logs: Path) -> KeycloakPods:
    """Start the other release's Keycloak, which has files of its own, for a second deployment."""
    https, http = Port.STAGING_KEYCLOAK_HTTPS, Port.STAGING_KEYCLOAK_HTTP
    distribution = Distribution(KEYCLOAK_VERSIONS[STAGING_RELEASE])
    server = Keycloak(distribution, scratch / "staging-keycloak", logs, https, http)
    pods = KeycloakPods(api, server, logs, lambda namespace: namespace == STAGING_NAMESPACE)
    ingress = Ingress(api, scratch / "staging-ingress", pods.serves)
    ingress.start(lambda: ("127.0.0.1", https), Port.STAGING_INGRESS)
    in_background(pods.follow_database)
    return pods


def _own_variables(settings: Settings, scratch: Path, logs: Path) -> dict[str, str]:
    return {
        "PATH": str(scratch / "bin"),
        "SANDBOX_PROVIDER": settings.provider,
        "SANDBOX_RELEASE": settings.release,
        "SANDBOX_DOMAIN": settings.domain,
        "SANDBOX_LOGS": str(logs),
        "SANDBOX_PLATFORM": str(scratch / DIRECTORY) if settings.platform else "",
        "SANDBOX_DATABASES": str(scratch / DIRECTORY) if settings.runs_pods else "",
        # No registry is in reach, and without the platform's servers only Keycloak answers.
        "REPOT_SKIP_CHECKS": "images,isolation" + ("" if settings.platform else ",ports,services"),
    }


def _start_eks(cluster: ControlPlane, scratch: Path, logs: Path) -> Api:
    emulator = aws.start_emulator(cluster.authority.file, logs)
    flags = aws.start_token_webhook(scratch / "token-webhook.json")
    flags.append(f"--service-cluster-ip-range={aws.SERVICE_RANGE}")
    api = cluster.start([aws.ENDPOINTS], flags)
    emulator.wait_until(aws.check_emulator)
    in_background(aws_nodes.follow_groups, api)
    return api


def _domain_route(settings: Settings) -> Route:
    if not settings.trusted:
        return Route(settings.domain, Port.INGRESS, own_tls=True)
    # Keycloak builds its URLs from the scheme that it is reached by.
    return Route(settings.domain, Port.INGRESS, onward_tls=unverified())


def _serve_charts(settings: Settings, over: Path) -> list[Route]:
    """Serve every release's charts, so that an upgrade finds its own.

    `over` gets the templates that the servers which run here need.
    """
    for folder, is_needed in (("databases", settings.runs_pods), ("runtime", settings.platform)):
        if is_needed:
            shutil.copytree(Path(__file__).parent / folder / "charts", over, dirs_exist_ok=True)
    repositories = Repositories(over)
    ours = [pin for release in RELEASES.values() for pin in release.charts.values()]
    for pin in dict.fromkeys([*ours, *AUTOSCALER_CHARTS, EXAMPLE_CHART, *settings.charts]):
        repositories.publish(pin.repository, pin.name, pin.version)
    port = http_server(repositories.answer)
    return [Route(host, port) for host in repositories.hosts]


def _resolve_to_loopback(scratch: Path, *names: str) -> None:
    """Stand in for the operator's DNS record. The mount is seen only in this namespace."""
    hosts = scratch / "hosts"
    hosts.write_text(f"127.0.0.1 localhost {socket.gethostname()} {' '.join(names)}\n")
    run(require("mount"), "--bind", hosts, "/etc/hosts")


def main(scratch: Path, logs: Path, settings: Settings) -> None:
    for directory in (logs, scratch / "home", scratch / "tmp", scratch / "bin"):
        directory.mkdir(exist_ok=True)
    # Nobody reads the launcher's pipe after the first line, so all else goes to a file.
    sys.stderr = (logs / "sandbox.log").open("w", buffering=1)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    logging.getLogger("httpx").setLevel(logging.WARNING)

    def exit_with_launcher() -> None:
        sys.stdin.read()
        os._exit(0)

    in_background(exit_with_launcher)
    try:
        print("ready", json.dumps(start(settings, scratch, logs)), flush=True)
    except Exception as error:
        print(error if isinstance(error, ToolError) else traceback.format_exc(), flush=True)
        os._exit(1)
    threading.Event().wait()


if __name__ == "__main__":
    scratch, logs, settings = sys.argv[1:]
    main(Path(scratch), Path(logs), Settings.from_json(settings))
