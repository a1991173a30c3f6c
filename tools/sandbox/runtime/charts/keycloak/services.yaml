{{- range list "keycloak-http" "keycloak-headless" }}
{{- include "service" (dict "name" . "pods" "keycloak" "port" 80 "target" 8080) }}
{{- end }}
