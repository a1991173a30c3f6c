apiVersion: apps/v1
kind: Deployment
metadata:
  name: nebari-grafana-echo
spec:
  selector: {matchLabels: {placeholder: grafana}}
  template:
    metadata: {labels: {placeholder: grafana}}
    spec:
      containers: [{name: main, image: echo, ports: [{containerPort: 3000}]}]
{{- include "service" (dict "name" "nebari-grafana" "pods" "grafana" "port" 80 "target" 3000) }}
