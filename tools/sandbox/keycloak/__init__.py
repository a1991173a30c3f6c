"""A real Keycloak outside the cluster, whose accounts and data follow what is deployed."""
