"""Reads and writes the generated secrets in state, which is the only place that they exist."""

from collections.abc import Mapping

from repot.deployment.deployment import Deployment
from repot.migrate.checkpoint import encoded
from repot.model.generated import BOT_SECRET, CERTIFICATE_KEY, VALUE_OUTPUTS
from repot.model.keycloak import ROOT_SECRET
from repot.model.properties import reveal, secret, urn_name
from repot.state.stack_state import ROOT

# The identity stack exports these too. The config's first root password is only there.
_EXPORTED = {ROOT_SECRET: "root_password", BOT_SECRET: "bot_password"}


def places(deployment: Deployment) -> dict[str, tuple[str, str]]:
    """Return the stage and URN of each generated secret, by its name."""
    found = {}
    for stage, state in deployment.backend.states.items():
        for urn, entry in state.managed.items():
            if entry["type"] in VALUE_OUTPUTS and urn_name(urn) != CERTIFICATE_KEY:
                found[urn_name(urn)] = stage, urn
    return found


def values(deployment: Deployment) -> dict[str, str]:
    states = deployment.backend.states
    stored = {
        name: states[stage].resources[urn] for name, (stage, urn) in places(deployment).items()
    }
    found = {name: it["outputs"][VALUE_OUTPUTS[it["type"]]] for name, it in stored.items()}
    exported = states["identity"].outputs
    found |= {name: exported[key] for name, key in _EXPORTED.items() if key in exported}
    return dict(reveal(found))


def exchange(deployment: Deployment, wanted: Mapping[str, str]) -> None:
    """Call it under the lease. The next deploy gives the values to all that uses them."""
    backend, now, known = deployment.backend, values(deployment), places(deployment)
    changed = {name: it for name, it in wanted.items() if name in known and it != now[name]}
    for stage in sorted({known[name][0] for name in changed}):
        own = {name: encoded(secret(it)) for name, it in changed.items() if known[name][0] == stage}
        resources = backend.entries(stage)
        for each in resources:
            name = urn_name(each["urn"])
            if each["type"] == ROOT:
                each["outputs"] |= {key: own[it] for it, key in _EXPORTED.items() if it in own}
            elif each["type"] in VALUE_OUTPUTS and name in own and name != ROOT_SECRET:
                each["outputs"][VALUE_OUTPUTS[each["type"]]] = own[name]
        backend.overwrite(stage, resources)
