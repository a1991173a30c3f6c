"""Names in Keycloak that every deployment shares."""

BASE_PATH = "/auth"
REALM = "nebari"
ADMIN_CLIENT = "admin-cli"
# Administrators in the master realm: one for people, one for repot.
ROOT_USER = "root"
BOT_USER = "nebari-bot"
ROOT_SECRET = "keycloak-root-password"  # Its name among the generated secrets.
