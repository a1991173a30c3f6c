"""What the driver and the program both know about snapshots of disks."""

CRON_JOB = "repot-snapshots"
