"""The Python API. Use these names from `repot` itself."""

from repot.config import ConfigError, Problem, Report
from repot.engine.events import Event
from repot.errors import DeclinedError, EngineError, RefusedError, RepotError
from repot.guard.plan import Plan, PlanRefusedError, Refusal, Step
from repot.operations.deploying import deploy
from repot.operations.destroying import destroy
from repot.operations.inspecting import RenderedResource, render, resolved_config, validate
from repot.operations.planning import plan
from repot.operations.preparing import Prepared, prepare

__all__ = [
    "ConfigError",
    "DeclinedError",
    "EngineError",
    "Event",
    "Plan",
    "PlanRefusedError",
    "Prepared",
    "Problem",
    "Refusal",
    "RefusedError",
    "RenderedResource",
    "Report",
    "RepotError",
    "Step",
    "deploy",
    "destroy",
    "plan",
    "prepare",
    "render",
    "resolved_config",
    "validate",
]
