"""Checks that a deployed stack works, which its resources being accepted does not show."""

from collections.abc import Callable

import httpx
import tenacity

from repot.config.trust import has_public_certificate
from repot.engine.processes import pause
from repot.errors import RepotError
from repot.model.keycloak import ADMIN_CLIENT, BASE_PATH, BOT_USER, REALM
from repot.model.properties import reveal
from repot.operations.deployment import Deployment

ATTEMPTS, PAUSE_SECONDS = 20, 6


class CheckFailedError(RepotError):
    """All is deployed as far as this stack, but it does not work yet."""


def check(deployment: Deployment, stage: str) -> None:
    def waiting(attempt: tenacity.RetryCallState) -> None:
        if attempt.attempt_number == 1 and attempt.outcome:
            deployment.say("progress", stage, f"waiting: {attempt.outcome.exception()}")

    for each in _CHECKS.get(stage, ()):
        tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(CheckFailedError),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=tenacity.wait_fixed(PAUSE_SECONDS),
            sleep=pause,
            before_sleep=waiting,
            reraise=True,
        )(each, deployment)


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
    "identity": (_bot_signs_in,),
    "services": (_realm_answers, _workloads_are_available),
}
