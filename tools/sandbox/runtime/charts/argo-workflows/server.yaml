{{- $name := printf "%s-server" (include "fullname" .) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
spec:
  selector: {matchLabels: {placeholder: argo}}
  template:
    metadata: {labels: {placeholder: argo}}
    spec:
      containers: [{name: main, image: echo, ports: [{containerPort: 2746}]}]
{{- include "service" (dict "name" $name "pods" "argo" "port" 2746 "target" 2746) }}
