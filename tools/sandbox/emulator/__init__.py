"""moto, with an EKS of our own. It runs in moto's virtualenv, and imports nothing of ours."""
