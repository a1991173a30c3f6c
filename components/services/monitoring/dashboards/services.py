"""A dashboard for each service that exports metrics of its own."""

from repot.components.services.monitoring.dashboards.layout import (
    Bars,
    Dashboard,
    Figure,
    Graph,
    Panel,
)
from repot.components.services.monitoring.dashboards.queries import (
    SERVERS,
    USER,
    cpu,
    in_range,
    legend,
    memory,
    of_pods,
    or_zero,
    quantile,
    rate,
    total,
)
from repot.components.services.monitoring.scraping import CONDA_STORE_JOB, HUB_JOB, KEYCLOAK_JOB


def _reachable(job: str) -> Figure:
    return Figure("Answering", f'max(up{{job="{job}"}})', "bool_yes_no")


def _footprint(pods: str) -> list[Panel]:
    selector = f'pod=~"{pods}"'
    return [
        Graph("Cores in use", {"{{pod}}": total(cpu(selector), "pod")}),
        Graph("Memory in use", {"{{pod}}": total(memory(selector), "pod")}, "bytes"),
    ]


def _counts(counter: str, by: str) -> dict[str, str]:
    return {legend(by): f"round({total(in_range(counter), by)}) > 0"}


def _rates(counter: str, by: str) -> dict[str, str]:
    return {legend(by): total(rate(counter), by)}


def _durations(buckets: str) -> dict[str, str]:
    return {"median": quantile(0.5, buckets), "95th percentile": quantile(0.95, buckets)}


def _hub(metric: str, *matchers: str) -> str:
    # The hub's Service is also annotated for scraping, and could be counted twice.
    selector = ", ".join((f'job="{HUB_JOB}"', *matchers))
    return f"jupyterhub_{metric}{{{selector}}}"


_GOOD_STARTS = _hub("server_spawn_duration_seconds_bucket", 'status="success"')
# Following a server's start holds a request open for as long as that takes.
_PROMPT_REQUESTS = _hub("request_duration_seconds_bucket", 'handler!~".*SpawnProgress.*"')

JUPYTERHUB = Dashboard(
    title="JupyterHub",
    uid="hub-dashboard",
    rows=[
        [
            _reachable(HUB_JOB),
            Figure("Servers running", _hub("running_servers")),
            Figure("Users in the last day", _hub("active_users", 'period="24h"')),
            Figure("Users in the last 30 days", _hub("active_users", 'period="30d"')),
        ],
        [
            Graph("Servers running", _hub("running_servers")),
            Bars(
                "Starts by outcome", _counts(_hub("server_spawn_duration_seconds_count"), "status")
            ),
            Bars("Time to start", _durations(in_range(_GOOD_STARTS)), "s"),
        ],
        [
            Graph("Servers' cores", {legend(USER): of_pods(cpu(), SERVERS, USER)}),
            Graph("Servers' memory", {legend(USER): of_pods(memory(), SERVERS, USER)}, "bytes"),
        ],
        [
            Graph("Responses", _rates(_hub("request_duration_seconds_count"), "code"), "reqps"),
            Graph("Time to respond", _durations(rate(_PROMPT_REQUESTS)), "s"),
        ],
        _footprint("(hub|proxy)-.*"),
    ],
)

CONDA_STORE = Dashboard(
    title="conda-store",
    uid="7lHPaT1nz",
    rows=[
        [
            _reachable(CONDA_STORE_JOB),
            Figure("Environments", "conda_store_environments"),
            Figure("Builds waiting", or_zero(total("conda_store_build_queued"))),
            Figure("Disk full", "conda_store_disk_usage / conda_store_disk_total", "percentunit"),
        ],
        [
            Graph(
                "Builds in hand",
                {
                    each: or_zero(total(f"conda_store_build_{each}"))
                    for each in ("queued", "building")
                },
            ),
            Graph(
                "Builds ended",
                {each: f"conda_store_build_{each}" for each in ("completed", "failed", "canceled")},
            ),
            Graph(
                "Disk",
                {"used": "conda_store_disk_usage", "size": "conda_store_disk_total"},
                "bytes",
            ),
        ],
        _footprint("nebari-conda-store-.*"),
    ],
)


def keycloak(sign_ins: str, failures: str, refreshes: str, provider_label: str) -> Dashboard:
    """Return Keycloak's dashboard, given the selectors of three of its counters."""
    return Dashboard(
        title="Keycloak",
        uid="keycloak-dashboard",
        period="24h",
        rows=[
            [
                _reachable(KEYCLOAK_JOB),
                Figure("Sign-ins", or_zero(f"round({total(in_range(sign_ins))})")),
                Figure("Failed sign-ins", or_zero(f"round({total(in_range(failures))})")),
            ],
            [
                Bars("Sign-ins by service", _counts(sign_ins, "client_id")),
                Bars("Sign-ins by identity provider", _counts(sign_ins, provider_label)),
                Bars("Failures by cause", _counts(failures, "error")),
            ],
            [
                Graph("Failed sign-ins", _rates(failures, "client_id"), "ops"),
                Graph("Tokens refreshed", _rates(refreshes, "client_id"), "ops"),
            ],
            _footprint("keycloak-.*"),
        ],
    )


KEYCLOAK = keycloak(
    sign_ins='keycloak_user_events_total{event="login", error=""}',
    failures='keycloak_user_events_total{event="login", error!=""}',
    refreshes='keycloak_user_events_total{event="refresh_token", error=""}',
    provider_label="idp",
)

_REQUESTS = "traefik_entrypoint_requests_total"
_FAILED_REQUESTS = 'traefik_service_requests_total{code=~"5.."}'
# A WebSocket counts as one request for as long as it is open.
_HTTP_DURATIONS = 'traefik_service_request_duration_seconds_bucket{protocol="http"}'


def traefik(connections: str) -> Dashboard:
    """Return Traefik's dashboard, given the name of its gauge of open connections."""
    return Dashboard(
        title="Traefik",
        uid="2p6nlgS7z",
        rows=[
            [
                Figure("Requests", total(rate(_REQUESTS)), "reqps"),
                Figure("Open connections", total(connections)),
                Figure(
                    "First certificate expires in",
                    "min(max by (cn) (traefik_tls_certs_not_after)) - time()",
                    "dtdurations",
                ),
            ],
            [
                Graph("Responses", _rates(_REQUESTS, "code"), "reqps"),
                Graph(
                    "Open connections",
                    {"{{protocol}}": total(connections, "protocol")},
                ),
            ],
            [
                Graph(
                    "Requests by route",
                    _rates("traefik_service_requests_total", "service"),
                    "reqps",
                ),
                Graph("Server errors by route", _rates(_FAILED_REQUESTS, "service"), "reqps"),
                Graph(
                    "Time to respond, 95th percentile",
                    {"{{service}}": quantile(0.95, rate(_HTTP_DURATIONS), "service")},
                    "s",
                ),
            ],
            _footprint("nebari-traefik-ingress-.*"),
        ],
    )


TRAEFIK = traefik("traefik_open_connections")
