# A database keeps the password of its first start, which for an older one is the chart's default.
set -eu
psql -Xqc '' 2>/dev/null && exit 0
echo "ALTER ROLE CURRENT_USER PASSWORD :'new'" |
  PGPASSWORD=keycloak psql -Xq -v ON_ERROR_STOP=1 -v new="$NEW_PASSWORD"
