{{- /* Of the init containers, those on the database's image run. The others need the internet. */}}
{{- $steps := list }}
{{- range tpl (.Values.extraInitContainers | default "") . | fromYamlArray }}
{{- if contains "/postgresql:" .image }}{{ $steps = append $steps . }}{{ end }}
{{- end }}
{{- $accounts := dict "root" "initial_root_password" "nebari-bot" "nebari_bot_password" }}
{{- include "keycloak" (dict "root" . "passwordKeys" $accounts "initContainers" $steps) }}
{{- if .Values.postgresql.enabled }}
{{- include "postgresql10" (dict "release" .Release.Name "values" .Values.postgresql) }}
{{- end }}
