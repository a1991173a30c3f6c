"""A generated secret exists only in state, so it goes by a table: our name, Nebari's address."""

from repot.config.plugin_registry import usable_plugins
from repot.model.extensions import CONTAINER_PREFIX
from repot.tfstate.rows import Row

_CONDA_STORE = "kubernetes-conda-store-server"
_CLIENT_SECRET = "random_password.client_secret"
_STORE_PASSWORD = "random_password.root_password"
_SERVICE_TOKEN = "random_password.conda_store_service_token"

GENERATED = {
    "keycloak-bot-password": "random_password.keycloak-nebari-bot-password",
    "realm-reader-password": "random_password.keycloak-view-only-user-password",
    "argo-client-secret": f"argo-workflows.argo-workflow-openid-client.{_CLIENT_SECRET}",
    "conda-store-client-secret": f"{_CONDA_STORE}.conda-store-openid-client.{_CLIENT_SECRET}",
    "conda-store-minio-password": f"{_CONDA_STORE}.minio.{_STORE_PASSWORD}",
    "conda-store-postgresql-password": f"{_CONDA_STORE}.postgresql.{_STORE_PASSWORD}",
    "conda-store-redis-password": f"{_CONDA_STORE}.redis.{_STORE_PASSWORD}",
    **{
        f"conda-store-token-{key}": f"{_CONDA_STORE}.{_SERVICE_TOKEN}.{key}"
        for key in (
            "argo-workflows-jupyter-scheduler",
            "conda-store-service-account",
            "dask-gateway",
            "jhub-apps",
        )
    },
    "forward-auth-client-secret": f"forwardauth.forwardauth-openid-client.{_CLIENT_SECRET}",
    "forward-auth-cookie-secret": "forwardauth.random_password.forwardauth_cookie_secret",
    "hub-token-dask-gateway": "jupyterhub.random_password.service_token.dask-gateway",
    "hub-token-monitoring": "jupyterhub.random_password.service_token.monitoring",
    "jupyterhub-apps-key": "jupyterhub.random_password.jhub_apps_jwt_secret",
    "jupyterhub-client-secret": f"jupyterhub.jupyterhub-openid-client.{_CLIENT_SECRET}",
    "jupyterhub-proxy-token": "jupyterhub.random_password.proxy_secret_token",
    "logs-minio-password": "grafana-loki.random_password.minio_root_password",
    "monitoring-admin-password": "monitoring.random_password.grafana_admin_password",
    "monitoring-client-secret": f"monitoring.grafana-client-id.{_CLIENT_SECRET}",
    "ssh-host-key": "kubernetes-jupyterhub-ssh.tls_private_key.main",
}
_OF_AN_EXTENSION = {"-client-secret": "nebari-ext-client", "-signing-key": "nebari-jwt-secret"}


def address_of(name: str) -> str | None:
    """Return how Nebari's address ends for the secret that has this logical name."""
    for ending, theirs in _OF_AN_EXTENSION.items():
        if name.startswith(CONTAINER_PREFIX) and name.endswith(ending):
            extension = name.removeprefix(CONTAINER_PREFIX).removesuffix(ending)
            return f'extension["{extension}"].random_password.{theirs}'
    tables = (GENERATED, *(each.generated for each in usable_plugins()))
    return next((table[name] for table in tables if name in table), None)


ROWS = {
    "random:index/randomPassword:RandomPassword": Row(
        "random_password",
        identity=(),
        defaults={"lower": True, "upper": True, "number": True, "numeric": True},
        schema_version=3,
    ),
    "tls:index/privateKey:PrivateKey": Row(
        "tls_private_key", identity=(), defaults={"ecdsaCurve": "P224"}, schema_version=1
    ),
    "tls:index/selfSignedCert:SelfSignedCert": Row(
        "tls_self_signed_cert",
        identity=(),
        defaults={
            "earlyRenewalHours": 0,
            "isCaCertificate": False,
            "keyAlgorithm": "RSA",
            "readyForRenewal": False,
            "setAuthorityKeyId": False,
            "setSubjectKeyId": False,
        },
    ),
}
