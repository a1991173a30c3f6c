"""Backups and snapshots on a schedule."""

from repot.components.services.backup.schedule import BackupSchedule, BackupScheduleArgs
from repot.components.services.backup.snapshots import DiskSnapshots, DiskSnapshotsArgs

__all__ = ["BackupSchedule", "BackupScheduleArgs", "DiskSnapshots", "DiskSnapshotsArgs"]
