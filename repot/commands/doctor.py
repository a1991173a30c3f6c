"""Whether this machine has all that it takes to work on a deployment."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from repot.clouds.registry import CLOUDS, load_cloud
from repot.commands.check import endpoints
from repot.commands.check.checks import Status
from repot.commands.check.failures import Doubt
from repot.commands.plan.preflight import preflight_findings
from repot.config import Config
from repot.config.loader import locate
from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.deployment.deployment import Deployment
from repot.deployment.load import load
from repot.deployment.open import open_deployment
from repot.deployment.passphrase import PASSPHRASE, has_passphrase, require_passphrase
from repot.engine.install import pulumi_command
from repot.errors import RepotError
from repot.model.keycloak import BASE_PATH


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    """The outcome of one of `doctor`'s trials."""

    name: str
    status: Status
    message: str


class _NotYet(Exception):
    """A trial cannot run, because no deploy has made its subject yet."""


def doctor(config: ConfigPath = DEFAULT_CONFIG) -> list[Diagnosis]:
    """Try the tools, the credentials, the state and the way to the platform. Install nothing."""
    it = _Machine(config)
    trials: dict[str, tuple[Callable[[], str], tuple[str, ...]]] = {
        "config": (it.config_is_valid, ()),
        "pulumi": (it.has_pulumi, ()),
        "credentials": (it.signs_in, ("config",)),
        "state": (it.reads_state, ("pulumi", "credentials")),
        "preflight": (it.passes_preflight, ("state",)),
        "key": (it.has_key, ("state",)),
        "lease": (it.is_settled, ("state",)),
        "cluster": (it.reaches_cluster, ("state",)),
        "keycloak": (it.reaches_keycloak, ("state",)),
    }
    found: dict[str, Diagnosis] = {}
    for name, (trial, needs) in trials.items():
        lacking = [each for each in needs if found[each].status != "passed"]
        status, message = _outcome(trial, lacking)
        found[name] = Diagnosis(name=name, status=status, message=message)
    return list(found.values())


def _outcome(trial: Callable[[], str], lacking: list[str]) -> tuple[Status, str]:
    if lacking:
        return "skipped", f"It needs {' and '.join(lacking)}."
    try:
        return "passed", trial()
    except _NotYet:
        return "skipped", "It is not deployed yet."
    except Doubt as doubt:
        return "warning", str(doubt)
    except (RepotError, OSError) as error:
        return "failed", str(error)


class _Machine:
    def __init__(self, path: ConfigPath) -> None:
        self._path = path

    @cached_property
    def _config(self) -> Config:
        return load(self._path)

    @cached_property
    def _deployment(self) -> Deployment:
        return open_deployment(self._path)

    def config_is_valid(self) -> str:
        config = self._config
        return f"{config.deployment_name} on {config.provider}, release {config.release}"

    def has_pulumi(self) -> str:
        return f"version {pulumi_command().version}"

    def signs_in(self) -> str:
        target = load_cloud(self._config.provider).target(self._config)
        return ", ".join(f"{kind} {name}" for kind, name in target.items())

    def reads_state(self) -> str:
        self._deployment.require_no_unknown_platform()
        return self._deployment.backend.url + ("" if self._deployment.is_deployed else " (empty)")

    def passes_preflight(self) -> str:
        deployment = self._deployment
        if CLOUDS[self._config.provider].runs_on_host:  # Its limits can change at any restart.
            found = deployment.cloud.preflight(self._config).of_new_cluster()
        elif deployment.is_deployed:
            return "The cluster exists, and `repot plan` checks each change to it."
        else:
            found = preflight_findings(deployment, ["cluster"], None)
        said = "\n".join(map(str, locate(deployment.path, found)))
        if found:
            raise Doubt(said) if all(each.warning for each in found) else RepotError(said)
        return "Nothing was found that would stop a deploy."

    def has_key(self) -> str:
        provider = self._deployment.lock.secrets_provider
        if provider == PASSPHRASE and not has_passphrase(self._config.deployment_name):
            raise Doubt("No passphrase is set. At a terminal, the first deploy offers to make one.")
        if provider == PASSPHRASE:
            require_passphrase(self._config.deployment_name)
        return provider

    def is_settled(self) -> str:
        if not self._deployment.is_deployed:
            raise _NotYet
        backend = self._deployment.backend
        backend.stale_locks.require_no_live_run()
        if backend.stale_locks.repairs() or any(each.pending for each in backend.states.values()):
            raise RepotError("A run was cut short. Run `repot recover`.")
        return "No other run is at work."

    def reaches_cluster(self) -> str:
        self._require_outputs("cluster")
        return f"Ready nodes: {len(self._deployment.cluster().ready_nodes())}"

    def reaches_keycloak(self) -> str:
        self._require_outputs("identity")
        endpoints.bot_signs_in(self._deployment)
        return self._deployment.backend.redact(
            self._deployment.output("identity", "url") + BASE_PATH
        )

    def _require_outputs(self, stage: str) -> None:
        if not self._deployment.backend.states[stage].outputs:
            raise _NotYet
