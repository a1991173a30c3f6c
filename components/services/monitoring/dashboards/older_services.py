"""The dashboards for the Keycloak and the Traefik of the releases 2025.10 and 2026.3."""

from repot.components.services.monitoring.dashboards.services import keycloak, traefik


def _events(name: str) -> str:
    """Return a selector of a Keycloak counter.

    Newer versions of the metrics extension end its name with `_total`.
    """
    return f'{{__name__=~"keycloak_{name}(_total)?"}}'


KEYCLOAK = keycloak(
    sign_ins=_events("logins"),
    failures=_events("failed_login_attempts"),
    refreshes=_events("refresh_tokens"),
    provider_label="provider",
)
TRAEFIK = traefik("traefik_entrypoint_open_connections")
