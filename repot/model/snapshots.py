"""What the driver and the program both know about snapshots of disks."""

CRON_JOB = "repot-snapshots"
# By provider, the CSI driver of the cloud's own disks.
DISK_DRIVERS = {
    "aws": "ebs.csi.aws.com",
    "azure": "disk.csi.azure.com",
    "do": "dobs.csi.digitalocean.com",
    "gcp": "pd.csi.storage.gke.io",
    "ovh": "cinder.csi.openstack.org",
}
