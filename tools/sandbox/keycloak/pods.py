"""Do to the real Keycloak what its pods, and the loss of its database, would do."""

import logging
import re
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx

from tools.sandbox.control_plane import Api, Json
from tools.sandbox.keycloak.job import localise, run_job
from tools.sandbox.keycloak.server import Keycloak
from tools.sandbox.kubelet import is_job

# A placeholder's pod names in this annotation a Secret of passwords by account.
ADMINISTRATORS = "sandbox/administrators"
IMAGE = re.compile(r"(^|/)keycloak/keycloak([:@]|$)")
DATABASE_CLAIM = re.compile(r"data-keycloak-.*postgres|keycloak-database$")

log = logging.getLogger(__name__)


class KeycloakPods:
    def __init__(
        self, api: Api, keycloak: Keycloak, logs: Path, serves: Callable[[str], bool]
    ) -> None:
        """`serves` tells whether a namespace's deployment is this server's."""
        self.serves = serves
        self._api, self._keycloak, self._logs = api, keycloak, logs
        self._lock = threading.RLock()
        self._booted = False
        self._claims: set[str] = set()  # The UIDs of the database's claims since the first boot.

    def act(self, pod: Json) -> int:
        """Do a pod's work, if it concerns Keycloak, and return its exit status."""
        metadata = pod["metadata"]
        read_secret = partial(self._api.secret, metadata["namespace"])
        main = pod["spec"]["containers"][0]
        if secret := metadata.get("annotations", {}).get(ADMINISTRATORS):
            self._boot(read_secret(secret))
        elif IMAGE.search(main["image"]) and is_job(pod):
            self._keycloak.admin()
            output = self._logs / f"job-{metadata['name']}.log"
            return run_job(pod, read_secret, self._keycloak.distribution, output)
        elif IMAGE.search(main["image"]):
            _, variables = localise(main, metadata["namespace"], read_secret, Path())
            # Keycloak reads `$$` in a setting as one dollar sign.
            password = variables["KC_BOOTSTRAP_ADMIN_PASSWORD"].replace("$$", "$")
            self._boot({variables["KC_BOOTSTRAP_ADMIN_USERNAME"]: password})
        return 0

    def follow_database(self) -> None:
        while True:
            time.sleep(1)
            try:
                self._notice_loss()
            except httpx.HTTPError as error:
                log.warning("following Keycloak's database: %s", error)

    def _boot(self, passwords: dict[str, str]) -> None:
        admin = self._keycloak.admin()
        with self._lock:
            self._notice_loss()
            if not self._booted:
                for name, password in passwords.items():
                    admin.add_administrator(name, password)
                self._booted = True
                self._claims = self._database_claims()
                log.info("Keycloak's first boot made: %s", ", ".join(passwords))

    def _notice_loss(self) -> None:
        with self._lock:
            if not self._booted:
                return
            claims = self._database_claims()
            if self._claims and not self._claims & claims:
                self._keycloak.admin().empty()
                self._booted = False
                log.info("Keycloak's database claim is gone, and its data with it")
            self._claims = claims

    def _database_claims(self) -> set[str]:
        claims = self._api.call("GET", "/api/v1/persistentvolumeclaims")["items"]
        own = (it["metadata"] for it in claims if self.serves(it["metadata"]["namespace"]))
        return {each["uid"] for each in own if DATABASE_CLAIM.match(each["name"])}
