# A stand-in for the entry point of PostgreSQL's image. It reads the same variables.
set -eu
if [ ! -d "$PGDATA" ]; then
  draft=$PGDATA.draft  # A first start that is cut short then leaves no half-made database.
  rm -rf "$draft"
  printf %s "$POSTGRES_PASSWORD" | initdb --no-sync --encoding=UTF8 --auth=trust \
    --username="$POSTGRES_USER" --pwfile=/dev/stdin "$draft"
  printf 'local all all trust\nhost all all all scram-sha-256\n' >"$draft/pg_hba.conf"
  echo "CREATE DATABASE \"$POSTGRES_DB\"" | postgres --single -D "$draft" postgres
  mv "$draft" "$PGDATA"
fi
rm -f "$PGDATA/postmaster.pid"
exec postgres --listen_addresses="$POD_IP" --unix_socket_directories=/var/run/postgresql --fsync=off
