"""Backups on a schedule."""

from repot.components.services.backup.schedule import BackupSchedule, BackupScheduleArgs

__all__ = ["BackupSchedule", "BackupScheduleArgs"]
