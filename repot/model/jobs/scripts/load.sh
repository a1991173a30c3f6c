# usage: load.sh FOLDER
# One transaction, so that a failure leaves the database as it was.
set -eu
pg_restore --no-owner --no-acl --no-comments --file="$1/load.sql" "$1/database"
cat >"$1/empty.sql" <<'SQL'
SET client_min_messages = warning;
SELECT format('DROP TABLE public.%I CASCADE', tablename) FROM pg_tables WHERE schemaname = 'public'
\gexec
SELECT format('DROP SEQUENCE public.%I', sequencename) FROM pg_sequences WHERE schemaname = 'public'
\gexec
SELECT format('DROP TYPE public.%I CASCADE', typname) FROM pg_type
WHERE typtype = 'e' AND typnamespace = 'public'::regnamespace
\gexec
SQL
psql --no-psqlrc --quiet --set=ON_ERROR_STOP=1 --single-transaction --output=/dev/null \
  --file="$1/empty.sql" --file="$1/load.sql"
