project_name: demo
namespace: dev
nebari_version: 2025.10.1
domain: nebari.example.com
provider: existing
existing: {kube_context: loopback}
certificate: {type: existing, secret_name: platform-tls}
theme: {jupyterhub: {logo: /hub/logo}} # The default one is on the internet.
monitoring: {enabled: false} # Only its images have Grafana and Prometheus.
