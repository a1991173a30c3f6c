"""Clients for the services that every cloud's deployment uses."""
