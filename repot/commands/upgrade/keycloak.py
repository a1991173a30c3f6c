"""Keycloak 15 to 26, on a copy of its database. The old one is only ever read."""

from dataclasses import replace

import httpx

from repot.clients.keycloak import AdminApi, path_of
from repot.clients.kubernetes.jobs import JobFailedError
from repot.commands.keycloak import as_bot
from repot.commands.upgrade.runner import UpgradeTarget
from repot.commands.upgrade.steps import LAST_ON_KEYCLOAK_15, VERSION_KEY, Step
from repot.config.backup import left_out
from repot.config.yaml_edit import with_value
from repot.deployment.data_jobs import database_image, jobs_of, pauses_of, site_of
from repot.errors import RefusedError, RepotError
from repot.guard.plan import Plan
from repot.model.images import mirrored
from repot.model.jobs.databases import keycloak_database
from repot.model.jobs.keycloak import digest_job, migration_job
from repot.model.keycloak import REALM
from repot.model.releases import RELEASES
from repot.model.upgrades import HARDEN, IDENTITY, KEYCLOAK, NODES, POD_CODE, RELEASE
from repot.model.values import value_at

_OLD, _NEW = "2025.10", "2026.3"
_OLD_WORKLOAD = RELEASES[_OLD].keycloak_workload
_STAGE = "identity"
# The guard's name for the Helm release. Its claim is a StatefulSet's, and so outlasts it.
_LABEL = "keycloak"
_SCOPE = "openid"
_USER_PROFILE = "keycloak:index/realmUserProfile:RealmUserProfile"
# These mean the same to both charts, or nothing to the new one.
_CARRIED_OVER = {
    *("affinity", "nodeSelector", "podAnnotations", "podLabels", "postgresql"),
    *("priorityClassName", "resources", "tolerations"),
}
_STILL_OLD = "Keycloak 15 runs on, with its database untouched."


class Keycloak(Step):
    """The step from Keycloak 15 to 26."""

    name = KEYCLOAK
    summary = (
        "Migrates a copy of Keycloak's database to version 26, compares the two, and then "
        "switches. Nobody can sign in during the switch. The old database's volume is kept."
    )
    way_back = (
        "`repot upgrade keycloak --back --allow-data-loss keycloak` starts 15 on the old volume. "
        "Accounts and passwords are then as they were at the switch."
    )
    after = (RELEASE, POD_CODE, HARDEN, NODES)

    def is_due(self) -> bool:
        # A checkout that is behind the state has only its config left to move.
        return _OLD in (self.deployment.lock.identity.release, self.deployment.config.release)

    def forward(self) -> UpgradeTarget:
        self._require_usual_database()
        upgrades = self._old_target().upgrades.having(KEYCLOAK)
        return UpgradeTarget(self._text_for(_NEW, "2026.3.1"), upgrades, release=_NEW)

    def backward(self) -> UpgradeTarget:
        if self.deployment.software.has_new_stores(IDENTITY):
            raise RefusedError(f"The step {IDENTITY} rests on {self.name}, which therefore stays.")
        if not (self._old_runs() or _LABEL in self.runner.allowed_data):
            raise RefusedError(
                "Going back loses every account, password and membership that has changed since "
                f"the switch. If you mean that, add: --allow-data-loss {_LABEL}"
            )
        cluster, claim = self.deployment.cluster(), "data-keycloak-postgresql-0"
        overrides = self.deployment.config.security.keycloak.overrides
        claim = value_at(overrides, "postgresql.persistence.existingClaim") or claim
        if not cluster.listed(
            cluster.core.list_namespaced_persistent_volume_claim,
            self.deployment.config.namespace,
            field_selector=f"metadata.name={claim}",
        ):
            raise RefusedError(f"The claim {claim} is gone, so Keycloak 15 would start empty.")
        return self._old_target()

    def preview(self, target: UpgradeTarget) -> Plan:
        plan = self.runner.preview(target, [_LABEL])
        if KEYCLOAK not in target.upgrades.done:
            return plan
        steps = (replace(it, data=None) if it.data == _LABEL else it for it in plan.steps)
        return replace(plan, steps=tuple(steps))

    def take(self, target: UpgradeTarget) -> None:
        # While 15 is installed it may have been written to, whatever an earlier run has copied.
        if self._old_runs():
            self._switch(target)
        else:
            self.runner.commit(target)
            self.runner.deploy(_STAGE, consent=[_LABEL])
        give_openid_scope(as_bot(self.deployment))
        self.runner.deploy()

    def take_back(self, target: UpgradeTarget) -> None:
        self._return_to(target)
        self._forget_user_profile()
        self.runner.deploy()

    def _forget_user_profile(self) -> None:
        """Drop the user profile from state.

        It is in the new database, and Keycloak 15 fails a request for it.
        """
        backend = self.deployment.backend
        with backend.leased():
            managed = backend.states["services"].managed
            if gone := [urn for urn, each in managed.items() if each["type"] == _USER_PROFILE]:
                backend.forget("services", gone)

    def _switch(self, target: UpgradeTarget) -> None:
        runner, pauses, old = self.runner, pauses_of(self.deployment), self._old_target()
        self._return_to(old)
        copied = self._migrate_copy()
        self.deployment.say("notice", None, "The copy agrees. Stopping Keycloak 15.")
        with pauses.of(_OLD_WORKLOAD):
            if self._digest_now() != copied:
                raise RefusedError(
                    f"An account changed while the copy was migrated. {_STILL_OLD} "
                    "Run this again, at a quieter time."
                )
            try:
                runner.commit(target)
                runner.deploy(_STAGE, consent=[_LABEL])
            except RepotError as error:
                self.deployment.say("warning", None, f"Going back to Keycloak 15. {error}")
                self._return_to(old)
                raise RepotError(f"The switch failed, and was taken back. {error}") from None

    def _return_to(self, old: UpgradeTarget) -> None:
        pauses = pauses_of(self.deployment)
        self.runner.commit(old)
        pauses.resume(_OLD_WORKLOAD)
        is_switched = not self._old_runs()
        self.runner.deploy(_STAGE, consent=[_LABEL] if is_switched else [], is_rescue=is_switched)

    def _migrate_copy(self) -> str:
        deployment, name = self.deployment, "repot-upgrade-keycloak"
        mirror, bot = deployment.config.registry_mirror, deployment.output(_STAGE, "bot_password")
        image = mirrored(RELEASES[_NEW].images["keycloak"], mirror)
        copy = keycloak_database(RELEASES[_NEW], mirror, database_image(deployment))
        job = migration_job(site_of(deployment), name, copy, image)
        deployment.say("notice", None, "Migrating a copy of Keycloak's database.")
        try:
            with deployment.backend.leased():
                return jobs_of(deployment).run(name, job, {"BOT_PASSWORD": bot}, {}).split()[-2]
        except JobFailedError as error:
            raise RepotError(f"{error}\n{_STILL_OLD}") from None

    def _digest_now(self) -> str:
        deployment, name = self.deployment, "repot-upgrade-recheck"
        return jobs_of(deployment).run(name, digest_job(site_of(deployment), name)).split()[-2]

    def _old_runs(self) -> bool:
        return pauses_of(self.deployment).exists(_OLD_WORKLOAD)

    def _old_target(self) -> UpgradeTarget:
        upgrades = self.begun.lacking(KEYCLOAK).model_copy(update={"has_keycloak_copy": True})
        return UpgradeTarget(self._text_for(_OLD, LAST_ON_KEYCLOAK_15), upgrades, release=_OLD)

    def _text_for(self, release: str, version: str) -> str:
        text = self.runner.text
        return (
            text
            if self.deployment.config.release == release
            else with_value(text, VERSION_KEY, version, self.deployment.path)
        )

    def _require_usual_database(self) -> None:
        if not self._old_runs():
            if self.deployment.lock.identity.release == _OLD:
                raise RefusedError(
                    "Keycloak 15 is not installed. Run `repot deploy`, or finish going back to it."
                )
            return
        config = self.deployment.config
        overrides = config.security.keycloak.overrides
        is_volatile = value_at(overrides, "postgresql.persistence.enabled") is False
        as_old = config.model_copy(update={"nebari_version": LAST_ON_KEYCLOAK_15})
        if is_volatile or KEYCLOAK in left_out(as_old):
            raise RefusedError(
                "`security.keycloak.overrides.postgresql` has moved Keycloak's database, and this "
                "step can migrate only the chart's own."
            )
        if foreign := sorted(overrides.keys() - _CARRIED_OVER):
            raise RefusedError(
                f"`security.keycloak.overrides` has {', '.join(foreign)}, which the new chart may "
                "read otherwise. Take those out, upgrade, and write them for the chart keycloakx."
            )


def give_openid_scope(api: AdminApi) -> None:
    """Give each client the scope `openid`.

    Keycloak 26 refuses userinfo to a token without it, and an old client never asks for it.
    """

    def scope() -> str | None:
        known = api.get(REALM, "client-scopes")
        return next((str(each["id"]) for each in known if each["name"] == _SCOPE), None)

    def require(answer: httpx.Response) -> None:
        if not answer.is_success:
            raise RepotError(f"Keycloak would not add the scope {_SCOPE} ({answer.status_code}).")

    if scope() is None:
        attributes = {"include.in.token.scope": "true", "display.on.consent.screen": "false"}
        made = {"name": _SCOPE, "protocol": "openid-connect", "attributes": attributes}
        require(api.call("POST", path_of(REALM, "client-scopes"), json=made))
    wanted = str(scope())
    for client in api.every(REALM, "clients"):
        has = (*client.get("defaultClientScopes", ()), *client.get("optionalClientScopes", ()))
        if client.get("protocol") != "saml" and _SCOPE not in has:
            require(
                api.call(
                    "PUT", path_of(REALM, "clients", client["id"], "default-client-scopes", wanted)
                )
            )
