"""The names of the upgrade's steps, which are in lock files and so never change."""

RELEASE, POD_CODE, HARDEN, NODES, NETWORK, KEYCLOAK, KUBERNETES = STEPS = (
    "release",
    "pod-code",
    "harden",
    "nodes",
    "network",
    "keycloak",
    "kubernetes",
)
