"""The Python API. Use these names from `repot` itself."""

from repot.config import ConfigError, Problem, Report
from repot.config.about import Info, InstalledPlugin, info, plugins
from repot.config.schema import schema
from repot.config.starting import Initialised, init
from repot.engine.backups import StateBackup
from repot.engine.differences import Difference
from repot.engine.events import Event
from repot.errors import DeclinedError, EngineError, RefusedError, RepotError
from repot.guard.plan import Kept, Plan, PlanRefusedError, Refusal, Step
from repot.migrate.report import Adopted, ImportBlockedError, ImportReport, Skipped
from repot.operations.accounts import (
    Group,
    User,
    add_user,
    export_users,
    keycloak_request,
    list_groups,
    list_users,
    reset_root_password,
)
from repot.operations.adoption.importing import import_deployment
from repot.operations.adoption.undoing import undo_import
from repot.operations.backups.making import backup, list_backups
from repot.operations.backups.repository import DataBackup
from repot.operations.backups.restoring import Restoration, restore
from repot.operations.checks import CheckFailedError, CheckResult
from repot.operations.checks.checking import check
from repot.operations.deployment.repairs import Repair
from repot.operations.deploys.deploying import deploy
from repot.operations.deploys.preparing import Prepared, prepare
from repot.operations.diagnosing import Diagnosis, doctor
from repot.operations.gitops.drifting import Drift, drift
from repot.operations.gitops.reconciling import Reconciliation, reconcile
from repot.operations.inspecting import RenderedResource, render, resolved_config
from repot.operations.plans.planning import plan
from repot.operations.recovery.recovering import recover, state_backups
from repot.operations.rekeying import rekey
from repot.operations.reporting import StackStatus, Status, kubeconfig, outputs, status
from repot.operations.rotating import SecretInfo, list_secrets, reveal_secret, rotate_secret
from repot.operations.software import ListedChart, ListedImage, Software, images
from repot.operations.supporting import support
from repot.operations.teardown.destroying import destroy
from repot.operations.upgrades import Upgrade, UpgradeStep, upgrade, upgrade_steps
from repot.operations.validate import validate
from repot.pipelines import Pipeline, generate_ci

__all__ = [
    "Adopted",
    "CheckFailedError",
    "CheckResult",
    "ConfigError",
    "DataBackup",
    "DeclinedError",
    "Diagnosis",
    "Difference",
    "Drift",
    "EngineError",
    "Event",
    "Group",
    "ImportBlockedError",
    "ImportReport",
    "Info",
    "Initialised",
    "InstalledPlugin",
    "Kept",
    "ListedChart",
    "ListedImage",
    "Pipeline",
    "Plan",
    "PlanRefusedError",
    "Prepared",
    "Problem",
    "Reconciliation",
    "Refusal",
    "RefusedError",
    "RenderedResource",
    "Repair",
    "Report",
    "RepotError",
    "Restoration",
    "SecretInfo",
    "Skipped",
    "Software",
    "StackStatus",
    "StateBackup",
    "Status",
    "Step",
    "Upgrade",
    "UpgradeStep",
    "User",
    "add_user",
    "backup",
    "check",
    "deploy",
    "destroy",
    "doctor",
    "drift",
    "export_users",
    "generate_ci",
    "images",
    "import_deployment",
    "info",
    "init",
    "keycloak_request",
    "kubeconfig",
    "list_backups",
    "list_groups",
    "list_secrets",
    "list_users",
    "outputs",
    "plan",
    "plugins",
    "prepare",
    "reconcile",
    "recover",
    "rekey",
    "render",
    "reset_root_password",
    "resolved_config",
    "restore",
    "reveal_secret",
    "rotate_secret",
    "schema",
    "state_backups",
    "status",
    "support",
    "undo_import",
    "upgrade",
    "upgrade_steps",
    "validate",
]
