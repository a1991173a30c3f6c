"""The Keycloak server."""
