{{- include "keycloak" (dict "root" . "passwordKeys" (dict "root" "initial_root_password")) }}
