name: eks-and-efs
description: An EKS cluster and a file system, in a network of your own
runtime: python
options:
  refresh: always
