"""Vultr, where repot makes object storage and no cluster."""
