{{- include "keycloak" (dict "root" . "passwordKeys" (dict "root" "initial_root_password" "nebari-bot" "nebari_bot_password")) }}
{{- if .Values.postgresql.enabled }}
{{- include "postgresql10" (dict "release" .Release.Name "values" .Values.postgresql) }}
{{- end }}
