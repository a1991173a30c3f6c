"""The network, the Kubernetes cluster and its nodes, one package for each cloud."""
