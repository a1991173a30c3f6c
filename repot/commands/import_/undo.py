"""Gives an adopted deployment back to Nebari. Nothing that runs is deleted."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress

from repot.clients.kubernetes.nebari_objects import MANIFEST_MANAGER, TYPED_MANAGER, NebariObjects
from repot.commands.import_.cutover import nebari_states
from repot.commands.plan.planner import Planner
from repot.config.lock import Adoption, Upgrades, lock_path, read_lock
from repot.config.nebari_export import for_nebari, only_repot_accepts
from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.deployment.deployment import Deployment
from repot.deployment.open import open_deployment
from repot.engine.events import OnEvent
from repot.engine.scheduler import run_concurrently
from repot.errors import DeclinedError, MissingStateError, RefusedError, RepotError
from repot.migrate.checkpoint import FIELD_MANAGER, with_status
from repot.migrate.manifests import is_object
from repot.migrate.mapping import MappedStack, map_stacks, platform_resources
from repot.migrate.per_cloud import shifted
from repot.migrate.undo_check import obstacles, unstable_sizes
from repot.model.files import replace_file
from repot.model.properties import label
from repot.model.stages import STAGES


def undo_import(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    state_url: str | None = None,
    confirm: Callable[[], bool] | None = None,
    on_event: OnEvent | None = None,
) -> None:
    """Forget repot's stacks and lock, and take repot's own keys out of the config.

    Raises `RefusedError` if Nebari's next deploy would then destroy something.
    """
    deployment = open_deployment(config, on_event, state_url=state_url)
    backend = deployment.backend
    # An undo that was cut short has emptied the stacks, and left the lock file.
    lock = deployment.lock if deployment.is_deployed else read_lock(deployment.path)
    if lock is None or lock.adoption is None:
        raise RepotError(f"{deployment.config.deployment_name} has no import to undo.")
    upgrades = lock.upgrades or Upgrades()
    if taken := upgrades.under_way or next(iter(upgrades.done), None):
        raise RefusedError(
            f"The upgrade's step {taken} has been taken, and Nebari would deploy its old software "
            f"over that. If `repot upgrade {taken} --back` can take it back, run that first."
        )
    reverted = for_nebari(deployment.path)
    if backend.stages:
        with backend.leased():
            is_taken = deployment.has_own_stacks
            mapped = _require_way_back(deployment, lock.adoption) if is_taken else {}
            if not is_taken:
                _require_same_positions(deployment, lock.adoption)
            for danger in unstable_sizes(deployment.config):
                deployment.say("warning", None, danger)
            if confirm and not confirm():
                raise DeclinedError("The import was not undone.")
            deployment.require_unedited()
            backend.unlock()
            backend.require_no_crash()
            _hand_back(deployment, mapped)
            _forget(deployment)
    _revert_config(deployment, reverted)
    lock_path(deployment.path).unlink(missing_ok=True)
    backend.remove_stacks()
    deployment.say(
        "notice", None, "It is Nebari's again. Commit the config, and the lock file's removal."
    )


def _require_way_back(deployment: Deployment, adoption: Adoption) -> dict[str, MappedStack]:
    config, states = deployment.config, deployment.backend.states
    legacy = platform_resources(nebari_states(deployment, adoption), deployment.config)
    deployment.restore_saved_files()
    with deployment.replayer() as replayer:
        mapped = map_stacks(legacy, replayer.stack)
    found = [
        *obstacles(config, legacy, mapped, states),
        *(
            f"Nebari cannot read `{key}` as it is set."
            for key in only_repot_accepts(deployment.path)
        ),
    ]
    if not found:
        with Planner(deployment, (), False, ()) as planner:
            plan = planner.combine(planner.plan_all())
        found += [
            f"{label(step.urn)} is to be {step.op}d by the config as it stands."
            for step in plan.steps
            if step.op in ("replace", "delete")
        ]
        found += [
            f"{each.label} was not found." for each in plan.refusals if each.fate == "missing"
        ]
    _refuse_over(found)
    return mapped


def _require_same_positions(deployment: Deployment, adoption: Adoption) -> None:
    """Refuse if the config has been edited in a way that would make Nebari replace something."""
    with suppress(MissingStateError):
        legacy = platform_resources(nebari_states(deployment, adoption), deployment.config)
        _refuse_over(shifted(deployment.config, legacy))


def _refuse_over(found: Sequence[str]) -> None:
    if found:
        raise RefusedError(
            "\n  ".join(["Nebari would apply its old state without asking, and now:", *found])
            + "\nNothing was undone. Take those changes back, deploy if they were deployed, and "
            "try again."
        )


def _hand_back(deployment: Deployment, mapped: dict[str, MappedStack]) -> None:
    """Give repot's fields back to OpenTofu, whose apply of a manifest would conflict with them."""
    pairs = [pair for stack in mapped.values() for pair in stack.matched]
    objects = NebariObjects(deployment.cluster()) if pairs else None
    for new, old in pairs:
        if objects and is_object(new.type):
            # Were Nebari to update its NFS server for these, it would replace the hub's grants.
            objects.remove_annotations(new.plain, "pulumi.com/")
            applies = old.type == "kubernetes_manifest"
            heir = (MANIFEST_MANAGER, "Apply") if applies else (TYPED_MANAGER, "Update")
            objects.pass_fields(new.plain, (FIELD_MANAGER,), *heir)


def _forget(deployment: Deployment) -> None:
    """Empty the stacks.

    They are first marked as just imported, from where a rerun needs no check of what is left.
    """
    backend = deployment.backend

    def mark(stage: str, _: object) -> None:
        state = backend.states[stage]
        if state.record and not state.status:
            backend.overwrite(stage, with_status(backend.entries(stage), "imported"))

    run_concurrently(STAGES, mark)
    run_concurrently(backend.stages, lambda stage, _: backend.overwrite(stage, []))


def _revert_config(deployment: Deployment, text: str) -> None:
    path = deployment.path.resolve()
    if path.read_bytes() == text.encode():
        return
    copy = path.with_name(f"{path.name}.repot")
    shutil.copy(path, copy)  # With its mode, since it may hold secrets.
    replace_file(path, text.encode())
    deployment.say("notice", None, f"Took repot's keys out of {path.name}. {copy.name} has them.")
