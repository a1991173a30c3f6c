"""Reads the state files of OpenTofu and Terraform."""
