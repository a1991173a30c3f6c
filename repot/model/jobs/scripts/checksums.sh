# usage: checksums.sh FILE [EARLIER]
# Lists each table's row count and checksum, and each sequence's value. It fails unless that list
# equals the earlier one. The settings make all versions of PostgreSQL spell a row alike.
set -eu
export LC_ALL=C
psql --no-psqlrc --quiet --tuples-only --no-align --set=ON_ERROR_STOP=1 --output="$1" <<'SQL'
SET extra_float_digits = 0;
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
SELECT format(
  $query$ SELECT 'table', %L, count(*), sum(('x' || left(md5(t::text), 15))::bit(60)::bigint)
  FROM public.%I t $query$, tablename, tablename)
FROM pg_tables WHERE schemaname = 'public'
\gexec
SELECT 'sequence', sequencename, last_value FROM pg_sequences WHERE schemaname = 'public';
SQL
sort -o "$1" "$1"
if [ $# = 2 ]; then
  comm -3 "$1" "$2" | cut -d '|' -f 1,2 | tr -d '\t' | tr '|' ' ' | sort -u >"$1.differences"
  sed 's/^/The copy differs in the /' "$1.differences"
  [ ! -s "$1.differences" ]
fi
