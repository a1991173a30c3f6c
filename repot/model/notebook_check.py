"""What the hub and the check `notebook` agree on."""

# The service of the hub that repot itself calls it as.
SERVICE = "repot"
# The check's temporary user. The name is fixed, so that the service needs no right over any other.
USER = "repot-notebook-check"
SCOPES = (f"delete:users!user={USER}",)
