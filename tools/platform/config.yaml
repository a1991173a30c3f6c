project_name: demo
namespace: dev
domain: nebari.example.com
provider: existing
existing: {kube_context: loopback}
theme: {jupyterhub: {logo: /hub/logo}} # The default one is on the internet.
monitoring: {enabled: false} # Only its images have Grafana and Prometheus.
environments: {} # No channel is in reach to build one from.
