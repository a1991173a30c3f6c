apiVersion: v1
kind: Secret
metadata:
  name: keycloak-postgresql
stringData: {postgresql-password: {{ .Values.postgresql.postgresqlPassword | default "keycloak" | quote }}}
{{- include "service" (dict "name" "keycloak-postgresql" "pods" "keycloak-postgresql" "port" 5432 "target" 5432) }}
