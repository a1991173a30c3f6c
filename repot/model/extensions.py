"""What an extension's resources are called."""

# Nebari's, for a container extension's objects and its client in Keycloak.
OBJECT_PREFIX = "nebari-ext-"
# Of logical names.
CONTAINER_PREFIX, CHART_PREFIX = "extension-", "chart-"
