"""Kuberhealthy."""

from repot.components.services.healthchecks.healthchecks import Healthchecks, HealthchecksArgs

__all__ = ["Healthchecks", "HealthchecksArgs"]
