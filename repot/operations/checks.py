"""Checks that a deployed stack works, which its resources being accepted does not show."""

from collections.abc import Callable

import httpx
import tenacity

from repot.config.trust import has_public_certificate
from repot.engine.processes import pause
from repot.errors import RepotError
from repot.model.keycloak import ADMIN_CLIENT, BASE_PATH, BOT_USER, REALM
from repot.model.nodes import NodeGroup
from repot.model.properties import reveal
from repot.operations.deployment import Deployment

ATTEMPTS, PAUSE_SECONDS = 20, 6
# A machine takes minutes to start and join.
NODE_ATTEMPTS = 100


class CheckFailedError(RepotError):
    """All is deployed as far as this stack, but it does not work yet."""


def check(deployment: Deployment, stage: str) -> None:
    def waiting(attempt: tenacity.RetryCallState) -> None:
        if attempt.attempt_number == 1 and attempt.outcome:
            deployment.say("progress", stage, f"waiting: {attempt.outcome.exception()}")

    for each in _CHECKS.get(stage, ()):
        tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(CheckFailedError),
            stop=tenacity.stop_after_attempt(
                NODE_ATTEMPTS if each is _pools_are_filled else ATTEMPTS
            ),
            wait=tenacity.wait_fixed(PAUSE_SECONDS),
            sleep=pause,
            before_sleep=waiting,
            reraise=True,
        )(each, deployment)


def _cluster_answers(deployment: Deployment) -> None:
    if _pools(deployment):
        _ready_nodes(deployment)


def _pools_are_filled(deployment: Deployment) -> None:
    """A cloud may report a pool as made, and never give it a machine."""
    pools = _pools(deployment)
    nodes = _ready_nodes(deployment) if pools else []
    short = []
    for pool in pools:
        ready = sum(pool.labels.items() <= labels.items() for labels in nodes)
        if ready < pool.min_nodes:
            short.append(f"The node pool {pool.name} has {ready} of {pool.min_nodes} Ready nodes.")
    if short:
        raise CheckFailedError(
            f"{' '.join(short)} Check the account's quota, and that the region has machines of "
            "that type. Then deploy again."
        )


def _pools(deployment: Deployment) -> list[NodeGroup]:
    """Those that must have a node."""
    stored = deployment.backend.states["cluster"].managed.values()
    found = (deployment.cloud.node_group(it["type"], reveal(it.get("inputs"))) for it in stored)
    return [each for each in found if each and each.min_nodes]


def _ready_nodes(deployment: Deployment) -> list[dict[str, str]]:
    try:
        return deployment.cluster().ready_nodes()
    except RepotError as error:  # A new cluster takes a while to let its maker in.
        raise CheckFailedError(
            deployment.backend.redact(f"The node pools cannot be checked. {error}")
        ) from None


def _load_balancer_is_in_reach(deployment: Deployment) -> None:
    if ask := getattr(deployment.cloud, "why_out_of_reach", None):
        address = reveal(deployment.backend.states["ingress"].outputs["load_balancer"])
        if cause := ask(address):
            raise CheckFailedError(cause)


def _bot_signs_in(deployment: Deployment) -> None:
    form = {
        "grant_type": "password",
        "client_id": ADMIN_CLIENT,
        "username": BOT_USER,
        "password": reveal(deployment.backend.states["identity"].outputs["bot_password"]),
    }
    _ask_keycloak(deployment, "POST", "master/protocol/openid-connect/token", form)


def _realm_answers(deployment: Deployment) -> None:
    _ask_keycloak(deployment, "GET", REALM)


def _workloads_are_available(deployment: Deployment) -> None:
    namespace = deployment.config.namespace
    if down := deployment.cluster().unavailable_deployments(namespace):
        raise CheckFailedError(
            f"No pod is available for {', '.join(down)}. See `kubectl -n {namespace} get events`."
        )


def _ask_keycloak(
    deployment: Deployment, method: str, path: str, form: dict[str, str] | None = None
) -> None:
    states = deployment.backend.states
    url = f"{reveal(states['identity'].outputs['url'])}{BASE_PATH}/realms/{path}"
    verify = has_public_certificate(deployment.config)
    try:
        response = httpx.request(method, url, data=form, verify=verify, timeout=30)
    except httpx.HTTPError as error:
        address = reveal(states["ingress"].outputs["load_balancer"])
        raise CheckFailedError(
            deployment.backend.redact(
                f"Keycloak cannot be reached at {url}: {error}. `domain` must lead to the load "
                f"balancer, {address}. Once it does, deploy again."
            )
        ) from None
    if not response.is_success:
        raise CheckFailedError(deployment.backend.redact(f"{url} answered {response.status_code}."))


_CHECKS: dict[str, tuple[Callable[[Deployment], None], ...]] = {
    "cluster": (_cluster_answers, _pools_are_filled),
    "ingress": (_load_balancer_is_in_reach,),
    "identity": (_bot_signs_in,),
    "services": (_realm_answers, _workloads_are_available),
}
