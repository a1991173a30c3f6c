{{- $name := printf "%s-master" (include "fullname" .) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-valkey
spec:
  selector: {matchLabels: {placeholder: valkey}}
  template:
    metadata: {labels: {placeholder: valkey}}
    spec:
      containers:
        - name: main
          image: valkey
          args: [valkey-server, --requirepass, {{ .Values.auth.password | replace "$" "$$" | quote }}]
{{- include "service" (dict "name" $name "pods" "valkey" "port" 6379 "target" 6379) }}
