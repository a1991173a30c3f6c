"""What an extension's resources are called, and which paths it can have."""

# Nebari's, for a container extension's objects and its client in Keycloak.
OBJECT_PREFIX = "nebari-ext-"
# Of logical names.
CONTAINER_PREFIX, CHART_PREFIX = "extension-", "chart-"

# The first segment of every path that the platform serves.
PLATFORM_PATHS = (
    *("_oauth", "admin", "argo", "auth", "conda-store", "gateway", "home", "hub", "monitoring"),
    *("services", "token", "user"),
)
_ABOVE_THE_PLATFORM = 100_000  # Its routes have the length of their rules as their priority.


def is_platform_path(slug: str) -> bool:
    """Return whether a path lies within one that the platform serves."""
    return slug.partition("/")[0] in (*PLATFORM_PATHS, "user-redirect")


def route_priority(slug: str) -> int:
    """Return the priority with which an extension gets its own path, and none of the platform's.

    The platform's rules match by prefix, so that the one for /user also matches /user-guide.
    """
    return 1 if is_platform_path(slug) else _ABOVE_THE_PLATFORM + len(slug)
