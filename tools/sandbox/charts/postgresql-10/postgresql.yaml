{{- include "postgresql10" (dict "release" .Release.Name "values" .Values) }}
