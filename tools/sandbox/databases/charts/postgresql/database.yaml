{{- $name := include "fullname" . }}
{{- if hasPrefix "10." .Chart.Version }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
stringData: {postgresql-password: {{ .Values.postgresqlPassword | quote }}}
{{- include "service" (dict "name" $name "pods" (printf "%s-postgresql" $name) "port" 5432 "target" 5432) }}
{{- else }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
stringData: {password: drawn-by-the-chart}
{{- include "service" (dict "name" $name "pods" $name "port" 5432 "target" 5432) }}
{{- end }}
