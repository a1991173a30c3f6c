"""The names of the upgrade's steps, which are in lock files and so never change."""

RELEASE, POD_CODE, HARDEN, NODES, NETWORK, KEYCLOAK = TO_2026 = (
    "release",
    "pod-code",
    "harden",
    "nodes",
    "network",
    "keycloak",
)
# Each of these brings one part of the platform to release 2027.1.
IDENTITY, CONDA_STORE, ROUTES, TRAEFIK, HUB, MONITORING, ARGO = PARTS = (
    "identity",
    "conda-store",
    "routes",
    "traefik",
    "hub",
    "monitoring",
    "argo",
)
FINISH, KUBERNETES = "finish", "kubernetes"
STEPS = (*TO_2026, *PARTS, FINISH, KUBERNETES)
# These copy a service's data to a new store, and then switch the service over.
DATA_MOVES = (IDENTITY, CONDA_STORE)
