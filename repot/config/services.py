"""Argo Workflows and monitoring."""

from pydantic import Field

from repot.config.base import FreeForm, ImageTag, Section, Word
from repot.config.release import NEBARI_IMAGE_TAG


class WorkflowController(Section):
    enabled: bool = True
    image_tag: ImageTag = NEBARI_IMAGE_TAG


class ArgoWorkflows(Section):
    enabled: bool = True
    overrides: FreeForm = Field(default_factory=dict)
    nebari_workflow_controller: WorkflowController = Field(default_factory=WorkflowController)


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
