"""The realm, its groups, and what administrators may do in it."""

import inspect
from dataclasses import dataclass

import pulumi
import pulumi_keycloak as keycloak

from repot.components.kit import Component, RealmAccess, generate
from repot.components.services.realm.profile import declare_user_profile
from repot.components.services.realm.sign_in import OutsideSignIn, declare_sign_in
from repot.model.keycloak import EVENT_SECONDS, LOGIN_FAILURES, PASSWORD_POLICY, READER, REALM
from repot.model.nebari_quirks import NebariQuirks

_GROUPS = ("superadmin", "admin", "developer", "analyst")
_MANAGEMENT_ROLES = {
    "admin": ("query-users", "query-groups", "manage-users"),
    "superadmin": ("realm-admin",),
}
# Every other setting belongs to Keycloak's console once the realm exists.
_OWNED_SETTINGS = ("realm", "display_name", "enabled")


@dataclass(frozen=True, kw_only=True)
class RealmArgs:
    """The arguments of `Realm`."""

    host: pulumi.Input[str]
    keycloak_major: int
    display_name: str = "Nebari"
    shared_users_group: bool = True
    sign_in: OutsideSignIn | None = None
    has_reader: bool = False  # Whether the account exists that goes with `reader_password`.
    # For an imported realm, the driver adds the protections, so that an undo has none to lose.
    nebari: NebariQuirks | None = None


class Realm(Component):
    """The platform's Keycloak realm. Each service's client is made with its `access`."""

    def __init__(
        self, name: str, args: RealmArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:services:Realm", name, opts)
        self._id = self._declare_realm(name, args)
        everyone = ["users"] if args.shared_users_group else []
        group_ids = {group: self._declare_group(group) for group in (*_GROUPS, *everyone)}
        keycloak.DefaultGroups(
            name,
            realm_id=self._id,
            group_ids=[group_ids[group] for group in ("analyst", *everyone)],
            opts=self.child(),
        )
        management = self._built_in_client(self._id, "realm-management")
        for group, roles in _MANAGEMENT_ROLES.items():
            keycloak.GroupRoles(
                self.part(group),
                realm_id=self._id,
                group_id=group_ids[group],
                role_ids=[self._built_in_role(self._id, management, role) for role in roles],
                exhaustive=False,  # Roles granted by hand stay.
                opts=self.child(),
            )
        keycloak.RealmEvents(
            name,
            realm_id=self._id,
            events_enabled=True,
            admin_events_enabled=True,
            admin_events_details_enabled=True,
            events_listeners=["jboss-logging", "metrics-listener"],
            events_expiration=EVENT_SECONDS,
            opts=self.child(ignore_changes=["enabledEventTypes", "eventsExpiration"]),
        )
        declare_sign_in(self, self._id, args.sign_in, asks_password=args.nebari is None)
        if args.keycloak_major >= 26:
            declare_user_profile(self, self._id)
        # Drawn even when unused, so that a change to the config never deletes a secret.
        self.reader_password = generate(self, "reader-password", f"the password of {READER}")
        if args.has_reader:
            self._declare_reader(self.reader_password)
        self.access = RealmAccess(
            host=args.host, realm_id=self._id, group_ids=group_ids, management_client_id=management
        )
        self.register_outputs({})

    def _declare_realm(self, name: str, args: RealmArgs) -> pulumi.Output[str]:
        settings = list(inspect.signature(keycloak.RealmArgs).parameters)
        return keycloak.Realm(
            name,
            realm=REALM,
            display_name=args.display_name,
            enabled=True,
            ssl_required="external",
            password_policy=PASSWORD_POLICY,
            security_defenses={"brute_force_detection": {"max_login_failures": LOGIN_FAILURES}},
            opts=self.child(
                data="every account, password and group membership",
                ignore_changes=[each for each in settings if each not in _OWNED_SETTINGS],
            ),
        ).id

    def _declare_group(self, group: str) -> pulumi.Output[str]:
        return keycloak.Group(
            self.part(group),
            realm_id=self._id,
            name=group,
            # Administrators keep `jupyterlab_profiles` in a group's attributes.
            opts=self.child(
                data=f"who is in {group}", ignore_changes=["attributes", "description"]
            ),
        ).id

    def _declare_reader(self, password: pulumi.Input[str]) -> None:
        """Declare an account in the master realm that can list this realm's users, and no more."""
        reader = keycloak.User(
            self.part("reader"),
            realm_id="master",
            username=READER,
            initial_password={"value": password, "temporary": False},
            opts=self.child(delete_before_replace=True),
        )
        client = self._built_in_client("master", pulumi.Output.concat(self._id, "-realm"))
        keycloak.UserRoles(
            self.part("reader"),
            realm_id="master",
            user_id=reader.id,
            role_ids=[self._built_in_role("master", client, "view-users")],
            exhaustive=True,
            opts=self.child(),
        )

    # Keycloak makes these with the realm and draws their IDs. They are read, never declared:
    # the provider's way of adopting one rewrites it, and can strip a composite role.
    def _built_in_client(
        self, realm: pulumi.Input[str], client_id: pulumi.Input[str]
    ) -> pulumi.Output[str]:
        opts = pulumi.InvokeOutputOptions(parent=self)
        found = keycloak.openid.get_client_output(realm_id=realm, client_id=client_id, opts=opts)
        return found.apply(lambda client: client.id)

    def _built_in_role(
        self, realm: pulumi.Input[str], client: pulumi.Input[str], name: str
    ) -> pulumi.Output[str]:
        opts = pulumi.InvokeOutputOptions(parent=self)
        found = keycloak.get_role_output(realm_id=realm, client_id=client, name=name, opts=opts)
        return found.apply(lambda role: role.id)
