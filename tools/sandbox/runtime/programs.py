"""The platform's own servers, each installed at or near the version that its image has."""

from pathlib import Path

from tools.toolchain.cache import Part, say
from tools.toolchain.programs import conda, run

# What the libraries depend on is resolved as of these days.
_OLDER_DAY, _LAB_DAY, _CURRENT_DAY = "2025-11-01", "2026-04-15", "2026-12-01"

_OLDER_HUB = (
    "jupyterhub==5.3.0",
    "jupyterhub-kubespawner==6.2.0",
    "oauthenticator==16.3.0",
    "nebari-jupyterhub-theme==2024.7.1",
    "pycurl",
    "kubernetes",  # Only Nebari's own code imports it.
)
# Only what the stock image has, so that code which needs more fails here too.
_HUB = (
    "jupyterhub==5.5.4",
    "jupyterhub-kubespawner==7.1.0",
    "oauthenticator[googlegroups,mediawiki]==17.4.0",
    "jupyterhub-idle-culler",
    "pycurl",
)
_LAB = (
    "jupyterlab==4.4.2",
    "jupyterhub==5.3.0",
    "dask-gateway==2026.3.0",
    "dask[array,distributed]==2026.1.1",
    "bokeh",
)
_OLDER_DASK_GATEWAY = (
    "dask-gateway-server==2022.4.0",
    "kubernetes-asyncio<25",
    "traitlets<5.2",
    "urllib3",
)
_DASK_GATEWAY = ("dask-gateway-server[kubernetes]==2026.3.0",)
_CONDA_STORE = ("conda-store-server==2025.2.2",)


def tools() -> Path:
    """Return the folder with Traefik 2, the hub's proxy and bubblewrap.

    conda-forge has no Traefik 2.9.
    """
    packages = ("traefik=2.11.2", "configurable-http-proxy=4.6", "bubblewrap")
    return conda("platform", *packages) / "bin"


def current_tools() -> Path:
    """Return the folder with Traefik 3, oauth2-proxy, Valkey and the hub's proxy."""
    packages = ("traefik=3.7", "oauth2-proxy=7.15", "valkey-server=9.1", "configurable-http-proxy")
    return conda("platform-current", *packages) / "bin"


def hub() -> Path:
    """Return the libraries of Nebari's image of the hub."""
    return _virtualenv("older-hub", _OLDER_HUB, _python())


def stock_hub() -> Path:
    return _virtualenv("stock-hub", _HUB, _current_python(), day=_CURRENT_DAY)


def lab() -> Path:
    """Return JupyterLab with Dask, for users' servers and for Dask's schedulers and workers."""
    # This is the default environments' Python. In later ones, a broken pipe in one TLS connection
    # also ends the scheduler's others, and on loopback every cluster soon has one.
    python = conda("platform-users-python", "python=3.11.6") / "bin/python"
    return _virtualenv("users", _LAB, python, day=_LAB_DAY)


def dask_gateway() -> Path:
    older = conda("platform-older-python", "python=3.10") / "bin/python"  # It fails on 3.11.
    return _virtualenv("dask-gateway", _OLDER_DASK_GATEWAY, older)


def current_dask_gateway() -> Path:
    return _virtualenv("current-dask-gateway", _DASK_GATEWAY, _current_python(), day=_CURRENT_DAY)


def conda_store() -> Path:
    return _virtualenv("conda-store", _CONDA_STORE, _python(), "--system-site-packages")


def conda_store_worker() -> Path:
    """Return conda-store with a conda-lock of its own time, which it needs in order to build."""
    requirements = (*_CONDA_STORE, "conda-lock<3")
    return _virtualenv("conda-store-worker", requirements, _python(), "--system-site-packages")


def install(with_older: bool) -> None:
    for each in (
        current_tools,
        stock_hub,
        lab,
        current_dask_gateway,
        conda_store,
        conda_store_worker,
    ):
        each()
    if with_older:
        hub()
        dask_gateway()


def _python() -> Path:
    # conda-store starts only where `conda` can be imported.
    return conda("platform-python", "python=3.11", "conda<25.4", "uv") / "bin/python"


def _current_python() -> Path:
    return conda("platform-current-python", "python=3.12") / "bin/python"


def _virtualenv(
    name: str, requirements: tuple[str, ...], python: Path, *options: str, day: str = _OLDER_DAY
) -> Path:
    """Return its folder of programs."""
    uv = _python().with_name("uv")

    def fill(directory: Path) -> None:
        say(f"Installing {requirements[0]} from PyPI (a minute or so).")
        run(uv, "venv", "--no-project", *options, "--python", python, directory)
        into = ("--python", directory / "bin/python", "--exclude-newer", day)
        run(uv, "pip", "install", *into, *requirements)

    return Part(f"platform/{name}").ensure(requirements, fill) / "bin"
