"""What runs in place of each image. All pods share one network, so each binds its own address."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tools.sandbox.runtime import programs

STAND_INS = Path("/stand-ins")  # Where a pod sees the folder of that name.
DATA = Path("/data")  # A folder that outlasts the pod.
# With this variable, a user's server only answers the hub, and starts in no time.
IDLE_VARIABLE = "SANDBOX_IDLE"
LOAD_BALANCER = "127.0.0.1"

Words = Sequence[str | Path]


@dataclass(frozen=True)
class Container:
    words: Sequence[str]  # Its command and arguments.
    variables: Mapping[str, str]
    address: str
    port: int | None  # The first that it declares.


@dataclass(frozen=True)
class Program:
    command: Words
    ready_at: tuple[str, int]
    variables: Mapping[str, str] = field(default_factory=dict)


def _traefik(it: Container) -> Program:
    words = [each.replace(".address=:", f".address={LOAD_BALANCER}:") for each in it.words]
    return Program([programs.tools() / "traefik", *words], (LOAD_BALANCER, 443))


def _hub(it: Container) -> Program:
    command: Words = [programs.hub() / "jupyterhub", f"--config={STAND_INS}/chart_config.py"]
    return Program(command, (it.address, 8081), {"PYTHONPATH": str(STAND_INS)})


def _hub_proxy(it: Container) -> Program:
    listening = (f"--ip={it.address}", f"--api-ip={it.address}")
    command: Words = [programs.tools() / "configurable-http-proxy", *listening, *it.words]
    return Program(command, (it.address, 8001))


def _user_server(it: Container) -> Program:
    if IDLE_VARIABLE in it.variables:
        return _echo(it)
    url = it.variables["JUPYTERHUB_SERVICE_URL"].replace("0.0.0.0", it.address)
    command: Words = [programs.hub() / it.words[0], *it.words[1:], "--allow-root"]
    return Program(command, (it.address, 8888), {"JUPYTERHUB_SERVICE_URL": url})


def _conda_store(it: Container) -> Program | None:
    if it.words[0] != "conda-store-server":  # The worker would build from the internet.
        return None
    command: Words = [programs.conda_store() / it.words[0], f"--config={STAND_INS}/on_sqlite.py"]
    return Program(command, (it.address, 5000), {"DEPLOYED_CONFIG": it.words[-1]})


def _dask_gateway(it: Container) -> Program:
    application = "KubeController" if "kube-controller" in it.words else "DaskGateway"
    address = f"--{application}.address={it.address}:8000"
    command: Words = [programs.dask_gateway() / it.words[0], *it.words[1:], address]
    return Program(command, (it.address, 8000))


def _dask_dashboard(it: Container) -> Program:
    return _echo(replace(it, port=8787))


def _forward_auth(it: Container) -> Program:
    return _stand_in("forward_auth", it)


def _echo(it: Container) -> Program:
    return _stand_in("echo", it)


def _stand_in(name: str, it: Container) -> Program:
    port = it.port or 80
    command: Words = [programs.hub() / "python", STAND_INS / f"{name}.py", str(port)]
    return Program(command, (it.address, port))


_BY_IMAGE: dict[str, Callable[[Container], Program | None]] = {
    "traefik": _traefik,
    "nebari-jupyterhub": _hub,
    "configurable-http-proxy": _hub_proxy,
    "nebari-jupyterlab": _user_server,
    "conda-store-server": _conda_store,
    "dask-gateway-server": _dask_gateway,
    "nebari-dask-worker": _dask_dashboard,
    "traefik-forward-auth": _forward_auth,
    "echo": _echo,
}


def program_for(image: str) -> Callable[[Container], Program | None] | None:
    """By the last part of the image's name."""
    return _BY_IMAGE.get(re.split("[:@]", image.rpartition("/")[2])[0])
