"""This version of repot. Every stack records it, and an older one refuses that stack."""

VERSION = "0.6.0"
