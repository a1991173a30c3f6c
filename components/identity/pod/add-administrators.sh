#!/bin/sh
# Keycloak skips an account that exists, and a restarted container finds its request still there.
add() {
  /opt/jboss/keycloak/bin/add-user-keycloak.sh --realm master --user "$1" --password "$2" || true
}
add root "$KEYCLOAK_ADMIN_PASSWORD"
add nebari-bot "$BOT_PASSWORD"
