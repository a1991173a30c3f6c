#!/bin/sh
# Helm fills in the passwords as base64, so that no character in one means anything to the shell.
# Keycloak skips an account that exists, and a restarted container finds its request still there.
add() {
  /opt/jboss/keycloak/bin/add-user-keycloak.sh --realm master --user "$1" \
    --password "$(echo "$2" | base64 -d)" || true
}
add root '{{ .Values.initial_root_password | b64enc }}'
add nebari-bot '{{ .Values.nebari_bot_password | b64enc }}'
