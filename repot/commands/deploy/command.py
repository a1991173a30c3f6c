"""`deploy`. It loads Pulumi's and Kubernetes' libraries only once there may be work to do."""

from collections.abc import Callable, Collection
from pathlib import Path

from repot.config import Config
from repot.config.lock import read_lock
from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.deployment.digests import config_digest
from repot.deployment.load import load_and_warnings
from repot.deployment.up_to_date import is_up_to_date
from repot.engine.events import Event, EventSink, OnEvent
from repot.engine.fork_client import shared_fork_server
from repot.errors import RepotError
from repot.guard.plan import Confirm, Plan, make_plan
from repot.model.stages import STAGES, stack_name


def deploy(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    confirm: Confirm | None = None,
    only: Collection[str] = (),
    plan_id: str | None = None,
    changed_only: bool = False,
    allow_data_loss: Collection[str] = (),
    allow_outage: Collection[str] = (),
    policy_packs: Collection[ConfigPath] = (),
    checks: bool = True,
    skip_checks: Collection[str] = (),
    offer_key_file: Callable[[Path], bool] | None = None,
    on_event: OnEvent | None = None,
) -> Plan:
    """Bring the deployment in line with the config, and return the plan as it was applied.

    `confirm` sees each plan that has steps, and may decline it. Without one, all are approved.
    Raises `PlanRefusedError` if data would be lost that `allow_data_loss` does not name, or
    users cut off by what `allow_outage` does not.
    """
    loaded, warnings = load_and_warnings(config)
    require_deploy_allowed(loaded, config)
    events = EventSink(on_event)
    events.warn_about(config, warnings)
    is_plain = changed_only and not (only or plan_id or skip_checks or policy_packs)
    path = Path(config).absolute()
    if is_plain and is_up_to_date(path, loaded) and (lock := read_lock(path)):
        for stage in STAGES:
            events.emit(Event("progress", stack_name(lock.prefix, stage), "skipped"))
        events.emit(
            Event("notice", None, "The config is as last applied. The cluster was not checked.")
        )
        return make_plan(config_digest(path, loaded), (), ())
    with shared_fork_server(loaded.provider):
        from repot.clients.kubernetes.cluster import load_client_meanwhile
        from repot.commands.deploy.workflow import deploy_deployment
        from repot.deployment.open import open_deployment

        load_client_meanwhile()
        return deploy_deployment(
            open_deployment(config, events.emit, loaded=loaded),
            confirm=confirm,
            only=only,
            plan_id=plan_id,
            changed_only=changed_only,
            allow_data_loss=allow_data_loss,
            allow_outage=allow_outage,
            policy_packs=policy_packs,
            checks=checks,
            skip_checks=skip_checks,
            offer_key_file=offer_key_file,
        )


def require_deploy_allowed(config: Config, path: ConfigPath) -> None:
    if config.prevent_deploy:
        raise RepotError(f"`prevent_deploy` is set in {path}. Remove it to deploy.")
