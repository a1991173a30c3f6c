"""Names in a Rook installation that both the program and the driver use."""

OPERATOR_RELEASE, CLUSTER_RELEASE = "rook-ceph", "rook-ceph-cluster"
STORAGE_CLASS = "ceph-filesystem-retain"
DRIVER_SUFFIX = ".cephfs.csi.ceph.com"  # After the operator's namespace.
