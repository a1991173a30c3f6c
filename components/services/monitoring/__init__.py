"""Metrics, logs and dashboards."""

from repot.components.services.monitoring.logs import Logs, LogsArgs
from repot.components.services.monitoring.monitoring import Monitoring, MonitoringArgs

__all__ = ["Logs", "LogsArgs", "Monitoring", "MonitoringArgs"]
