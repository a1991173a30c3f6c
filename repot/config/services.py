"""The `argo_workflows` and `monitoring` blocks."""

from pydantic import Field

from repot.config.base import FreeForm, ImageTag, Section, Word
from repot.model.older_pins import NEBARI_IMAGE_TAG


class WorkflowController(Section):
    dumped_if_set = ("allow_impersonation",)

    enabled: bool = True
    image_tag: ImageTag = NEBARI_IMAGE_TAG
    allow_impersonation: bool | None = None


class ArgoWorkflows(Section):
    enabled: bool = True
    overrides: FreeForm = Field(default_factory=dict)
    nebari_workflow_controller: WorkflowController = Field(default_factory=WorkflowController)

    def runs_controller(self, hardened: bool) -> bool:
        """Return whether Nebari's workflow controller runs.

        It copies the token and home directory of any user whom a submitter names into the
        workflow. A hardened site therefore runs it only if the operator has accepted that.
        """
        controller = self.nebari_workflow_controller
        is_accepted = controller.allow_impersonation or not hardened
        return self.enabled and controller.enabled and is_accepted


class MonitoringOverrides(Section):
    loki: FreeForm = Field(default_factory=dict)
    promtail: FreeForm = Field(default_factory=dict)
    minio: FreeForm = Field(default_factory=dict)


class Healthchecks(Section):
    enabled: bool = False
    kuberhealthy_helm_version: Word = "100"


class Monitoring(Section):
    enabled: bool = True
    overrides: MonitoringOverrides = Field(default_factory=MonitoringOverrides)
    minio_enabled: bool = True
    healthchecks: Healthchecks = Field(default_factory=Healthchecks)
