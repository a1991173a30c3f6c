# Gives repot an administrator of its own, so that root's password is free to change.
# Safe to repeat. It needs root only while the bot cannot do its work.
set -eu
session=$(mktemp -d)/kcadm.config
kcadm() { /opt/keycloak/bin/kcadm.sh "$@" --config "$session"; }
sign_in() {
  KC_CLI_PASSWORD=$2 kcadm config credentials --server "$KEYCLOAK_URL" --realm master --user "$1"
}

if sign_in "$BOT_USER" "$BOT_PASSWORD" && kcadm get roles/admin; then
  exit 0
fi
sign_in "$ROOT_USER" "$ROOT_PASSWORD"
kcadm create partialImport -f - <<JSON
{
  "ifResourceExists": "OVERWRITE",
  "users": [{
    "username": "$BOT_USER",
    "enabled": true,
    "realmRoles": ["admin"],
    "credentials": [{"type": "password", "value": "$BOT_PASSWORD"}]
  }]
}
JSON
