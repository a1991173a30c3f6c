# Marks the unfinished builds as failed. Their tasks were in the old queue, so no worker would ever
# take them up. It also gathers the statistics that a loaded database lacks.
set -eu
psql --no-psqlrc --quiet --set=ON_ERROR_STOP=1 <<'SQL'
UPDATE build SET status = 'FAILED', ended_on = now() AT TIME ZONE 'UTC',
  status_info = 'An upgrade of the platform ended this build. Build it again.'
WHERE status IN ('QUEUED', 'BUILDING');
ANALYZE;
SQL
