"""The Keycloak realm in which the platform's users live."""

from repot.components.services.realm.realm import Realm, RealmArgs
from repot.components.services.realm.sign_in import OutsideSignIn

__all__ = ["OutsideSignIn", "Realm", "RealmArgs"]
