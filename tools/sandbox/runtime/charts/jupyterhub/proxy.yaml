apiVersion: apps/v1
kind: Deployment
metadata:
  name: proxy
spec:
  selector: {matchLabels: {placeholder: proxy}}
  template:
    metadata: {labels: {placeholder: proxy}}
    spec:
      containers:
        - name: proxy
          image: configurable-http-proxy:{{ semverCompare ">=4.3" .Chart.Version | ternary "5" "4" }}
          args: [--port=8000, --api-port=8001, "--default-target=http://hub:8081"]
          env: [{name: CONFIGPROXY_AUTH_TOKEN, value: {{ quote .Values.proxy.secretToken }}}]
{{- include "service" (dict "name" "proxy-public" "pods" "proxy" "port" 80 "target" 8000) }}
{{- include "service" (dict "name" "proxy-api" "pods" "proxy" "port" 8001 "target" 8001) }}
