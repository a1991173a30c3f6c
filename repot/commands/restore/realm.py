"""After Keycloak's database has been replaced, points state at what the realm now has."""

from repot.clients.discovery import Found
from repot.commands.recover.discovery import Searches, seed
from repot.commands.recover.live_replay import LiveAnswers, Survey
from repot.deployment.deployment import Deployment
from repot.engine.declaration import Registration
from repot.guard.keep_data import IN_KEYCLOAK, of_types
from repot.migrate.checkpoint import encoded
from repot.model.properties import Properties
from repot.state.edits import without_resources

_STAGE = "services"
_PROVIDER = "pulumi:providers:keycloak"


class _RealmAnswers(LiveAnswers):
    """All else is as state has it."""

    def _find(self, new: Registration) -> Found | None:
        return super()._find(new) if new.type.startswith(IN_KEYCLOAK) else None

    def _generated(self, new: Registration) -> None:
        return None


def relink_realm(deployment: Deployment) -> None:
    """Point state at the objects of the restored realm, and drop those that it lacks.

    Each group, client and role has the ID of its first deployment. What is absent is dropped.
    """
    backend, config = deployment.backend, deployment.config
    state, stack = backend.states[_STAGE], backend.stack(_STAGE)
    outputs = {stage: each.outputs for stage, each in backend.states.items()}
    deployment.restore_saved_files()
    with deployment.replayer() as replayer:
        survey = Survey.of(replayer.stack(_STAGE, outputs, _RealmAnswers(state, Searches(config))))
    ours = of_types(state, IN_KEYCLOAK)
    changes: dict[str, Properties] = {}
    gone = set()
    for new in survey.declaration:
        urn, found = new.urn_in(state.resources), survey.found.get(new.urn)
        if new.type == _PROVIDER:
            stored, password = state.resources[urn], {"password": new.inputs["password"]}
            changes[urn] = {side: stored[side] | password for side in ("inputs", "outputs")}
        elif urn in ours and found is None:
            gone.add(urn)
        elif urn in ours and found and found.id != state.resources[urn]["id"]:
            changes[urn] = {
                "inputs": new.inputs,
                **seed(new.type, new.inputs, found, new.secret_outputs),
            }
    resources = without_resources(backend.entries(_STAGE), gone)
    backend.overwrite(_STAGE, [it | encoded(changes.get(it["urn"], {})) for it in resources])
    if moved := sorted(ours & changes.keys()):
        stack.refresh(moved)
    backend.load(_STAGE)
