"""The Python API. Use these names from `repot` itself."""

from repot.config import ConfigError, Problem, Report
from repot.engine.backups import StateBackup
from repot.engine.events import Event
from repot.errors import DeclinedError, EngineError, RefusedError, RepotError
from repot.guard.plan import Kept, Plan, PlanRefusedError, Refusal, Step
from repot.migrate.report import Adopted, ImportBlockedError, ImportReport, Skipped
from repot.operations.checking import check
from repot.operations.checks import CheckFailedError, CheckResult
from repot.operations.deploying import deploy
from repot.operations.destroying import destroy
from repot.operations.importing import import_deployment
from repot.operations.inspecting import RenderedResource, render, resolved_config, validate
from repot.operations.planning import plan
from repot.operations.preparing import Prepared, prepare
from repot.operations.recovering import recover, state_backups
from repot.operations.repairs import Repair
from repot.operations.software import ListedChart, ListedImage, Software, images
from repot.operations.undoing import undo_import

__all__ = [
    "Adopted",
    "CheckFailedError",
    "CheckResult",
    "ConfigError",
    "DeclinedError",
    "EngineError",
    "Event",
    "ImportBlockedError",
    "ImportReport",
    "Kept",
    "ListedChart",
    "ListedImage",
    "Plan",
    "PlanRefusedError",
    "Prepared",
    "Problem",
    "Refusal",
    "RefusedError",
    "RenderedResource",
    "Repair",
    "Report",
    "RepotError",
    "Skipped",
    "Software",
    "StateBackup",
    "Step",
    "check",
    "deploy",
    "destroy",
    "images",
    "import_deployment",
    "plan",
    "prepare",
    "recover",
    "render",
    "resolved_config",
    "state_backups",
    "undo_import",
    "validate",
]
