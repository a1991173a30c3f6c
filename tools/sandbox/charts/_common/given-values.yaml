apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-placeholder-values
data:
  values.json: {{ toJson .Values | b64enc }}
