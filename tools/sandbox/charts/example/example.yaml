{{- include "statefulSet" (dict "name" .Release.Name "persistence" .Values.persistence) }}
