apiVersion: v1
kind: Secret
metadata:
  name: keycloak-postgresql
stringData: {postgresql-password: keycloak}
{{- include "service" (dict "name" "keycloak-postgresql" "pods" "keycloak-postgresql" "port" 5432 "target" 5432) }}
