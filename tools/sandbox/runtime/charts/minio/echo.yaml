apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-echo
spec:
  selector: {matchLabels: {placeholder: {{ .Release.Name }}-echo}}
  template:
    metadata: {labels: {placeholder: {{ .Release.Name }}-echo}}
    spec:
      containers: [{name: main, image: echo, ports: [{containerPort: 9000}]}]
{{- include "service" (dict "name" .Release.Name "pods" (print .Release.Name "-echo") "port" 9000 "target" 9000) }}
