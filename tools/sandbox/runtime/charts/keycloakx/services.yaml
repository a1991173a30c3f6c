{{- include "service" (dict "name" "keycloak-keycloakx-http" "pods" "keycloak-keycloakx" "port" 80 "target" 8080) }}
