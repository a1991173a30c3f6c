"""The platform's own servers, each installed at the version that its image has."""

from pathlib import Path

from tools.toolchain.cache import Part, say
from tools.toolchain.programs import conda, run

_HUB = (
    "jupyterhub==5.3.0",
    "jupyterhub-kubespawner==6.2.0",
    "oauthenticator==16.3.0",
    "nebari-jupyterhub-theme==2024.7.1",
    "pycurl",
    "kubernetes",  # Only Nebari's own code imports it.
    "jupyterlab==4.4.2",  # Users' servers run from this environment too.
)
_DASK_GATEWAY = (
    "dask-gateway-server==2022.4.0",
    "kubernetes-asyncio<25",
    "traitlets<5.2",
    "urllib3",
)
_CONDA_STORE = ("conda-store-server==2025.2.2",)


def tools() -> Path:
    """The folder with Traefik, the hub's proxy and bubblewrap. conda-forge has no Traefik 2.9."""
    packages = ("traefik=2.11.2", "configurable-http-proxy=4.6", "bubblewrap")
    return conda("platform", *packages) / "bin"


def hub() -> Path:
    return _virtualenv("hub", _HUB, _python())


def dask_gateway() -> Path:
    older = conda("platform-older-python", "python=3.10") / "bin/python"  # It fails on 3.11.
    return _virtualenv("dask-gateway", _DASK_GATEWAY, older)


def conda_store() -> Path:
    return _virtualenv("conda-store", _CONDA_STORE, _python(), "--system-site-packages")


def conda_store_worker() -> Path:
    """Return conda-store with a conda-lock of its own time, which it needs in order to build."""
    requirements = (*_CONDA_STORE, "conda-lock<3")
    return _virtualenv("conda-store-worker", requirements, _python(), "--system-site-packages")


def install() -> None:
    for each in (tools, hub, dask_gateway, conda_store):
        each()


def _python() -> Path:
    # conda-store starts only where `conda` can be imported.
    return conda("platform-python", "python=3.11", "conda<25.4", "uv") / "bin/python"


def _virtualenv(name: str, requirements: tuple[str, ...], python: Path, *options: str) -> Path:
    """Its folder of programs."""
    uv = _python().with_name("uv")

    def fill(directory: Path) -> None:
        say(f"Installing {requirements[0]} from PyPI (a minute or so).")
        run(uv, "venv", "--no-project", *options, "--python", python, directory)
        into = ("--python", directory / "bin/python", "--exclude-newer", "2025-11-01")
        run(uv, "pip", "install", *into, *requirements)

    return Part(f"platform/{name}").ensure(requirements, fill) / "bin"
