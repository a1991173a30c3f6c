name: hub-only
description: JupyterHub and Keycloak, on the cluster of your kubeconfig
runtime: python
options:
  refresh: always
