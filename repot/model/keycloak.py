"""Names in Keycloak that every deployment shares."""

BASE_PATH = "/auth"
REALM = "nebari"
ADMIN_CLIENT = "admin-cli"
# Administrators in the master realm: one for people, one for repot.
ROOT_USER = "root"
BOT_USER = "nebari-bot"
ROOT_SECRET = "keycloak-root-password"  # Its name among the generated secrets.
DATABASE_RELEASE = "keycloak-postgres-standalone"  # Keycloak 26's.
# Its StatefulSet, by software release.
WORKLOADS = {"2025.10": "keycloak", "2026.3": "keycloak-keycloakx"}
