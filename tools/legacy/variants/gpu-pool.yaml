# A GKE cluster with network tags, and a preemptible pool of GPUs.
google_cloud_platform:
  tags: [nebari]
  node_groups:
    gpu:
      instance: n1-standard-8
      min_nodes: 0
      max_nodes: 2
      preemptible: true
      labels: {team: vision}
      guest_accelerators: [{name: nvidia-tesla-t4, count: 1}]
