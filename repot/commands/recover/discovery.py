"""Finds the live resource behind a declared one, and writes the state that the engine would."""

import threading
from collections.abc import Collection
from typing import Any

from repot.clients.discovery import GENERATING_PACKAGES, Found, Search
from repot.clouds.registry import search_for
from repot.config import Config
from repot.deployment.deployment import Deployment
from repot.errors import RepotError
from repot.migrate.checkpoint import decoded, encoded, seeded_outputs
from repot.migrate.releases import RELEASE
from repot.model.properties import Properties, label, package_of, reveal, secret
from repot.state.stack_state import ResourceState

# A refresh clears `initErrors`, and Helm's diff ignores a release's status. It does see an input
# that the program lacks, so the next deploy upgrades the release.
_UNFINISHED_RELEASE = {"description": "Interrupted"}
# For an object that is declared by its name alone, and so has no manager yet.
_SPARE_MANAGER = "pulumi-kubernetes-found"


class Finder:
    """Finds the resource of an unfinished operation, and changes nothing.

    Its entries are for `Backend.overwrite`, and then a refresh.
    """

    def __init__(self, deployment: Deployment) -> None:
        self._deployment, self._searches = deployment, Searches(deployment.config)

    def entry(self, stage: str, pending: ResourceState) -> ResourceState | None:
        """Return the entry with its ID and outputs, or None if there is no such thing."""
        ours = decoded(pending)
        type_, inputs = ours["type"], ours.get("inputs") or {}
        if not ours.get("custom", True) or package_of(type_) in ("pulumi", *GENERATING_PACKAGES):
            return None
        stored = self._deployment.backend.states[stage].resources
        provider = stored.get(ours.get("provider", "").rpartition("::")[0])
        if provider is None:
            raise RepotError(
                f"The state has no provider for {label(ours['urn'])}, so nothing says where to "
                "look for it. Run `repot recover --rebuild`."
            )
        found = self._searches.find(type_, inputs, provider.get("inputs") or {})
        if found is None or _is_what_it_replaces(found, stored.get(ours["urn"])):
            return None
        learnt = seed(type_, inputs, found, ours.get("additionalSecretOutputs", ()))
        entry: ResourceState = encoded(ours | learnt)
        return entry


class Searches:
    """One search for each provider."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._open: dict[tuple[str, str], Search] = {}
        self._turn = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle without the connections, since a replay's process makes its own."""
        return Searches, (self._config,)

    def find(self, type_: str, inputs: Properties, provider: Properties) -> Found | None:
        """Search for a resource, given its own inputs and those of its provider."""
        settings = reveal(provider)
        key = package_of(type_), repr(settings)
        with self._turn:  # Neither boto3's sessions nor Keycloak's sign-in can be shared.
            if key not in self._open:
                self._open[key] = search_for(key[0], self._config, settings)
            return self._open[key].find(type_, _declared(reveal(inputs)))


def seed(
    type_: str, inputs: Properties, found: Found, secret_outputs: Collection[str]
) -> Properties:
    """Return the part of a checkpoint's entry that comes from the live resource."""
    is_release = type_ == RELEASE
    if is_release and found.is_unfinished:
        inputs = inputs | _UNFINISHED_RELEASE
    outputs = seeded_outputs(
        type_,
        found.id,
        inputs,
        _declared(inputs) | found.outputs,
        differs=is_release and found.live["values"] != reveal(inputs.get("values", {})),
        field_manager=found.field_manager or _SPARE_MANAGER,
    )
    outputs |= {key: secret(outputs[key]) for key in secret_outputs if key in outputs}
    made_again = {"taint": True} if found.is_unfinished and not is_release else {}
    return {"id": found.id, "outputs": outputs, **made_again}


def _is_what_it_replaces(found: Found, old: ResourceState | None) -> bool:
    return old is not None and old["id"] == found.id and not old.get("pendingReplacement")


def _declared(value: Any) -> Any:
    """Return inputs without a bridged provider's notes on which of them it filled in."""
    if isinstance(value, dict):
        return {key: _declared(item) for key, item in value.items() if key != "__defaults"}
    return [_declared(item) for item in value] if isinstance(value, list) else value
