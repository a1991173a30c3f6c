"""The names of the upgrade's steps, which are in lock files and so never change."""

RELEASE, POD_CODE, NODES, KEYCLOAK, KUBERNETES = STEPS = (
    "release",
    "pod-code",
    "nodes",
    "keycloak",
    "kubernetes",
)
