# Makes one snapshot of /backup/$PART. A scheduled Job also forgets those that KEEP does not keep.
set -eu
NO_REPOSITORY=10 UNREAD_FILES=3

# Two that made a repository at once would each give it a key of their own, so the others wait.
tries=60
while :; do
  status=0
  said=$(restic cat config --no-lock 2>&1 >/dev/null) || status=$?
  tries=$((tries - 1))
  if [ "$status" = 0 ]; then
    break
  elif [ "$status" != $NO_REPOSITORY ] || [ "$tries" = 0 ]; then
    echo "$said" >&2
    exit "$status"
  elif [ "$MAKES_REPOSITORY" = yes ]; then
    restic init
  else
    sleep 5
  fi
done

# A CronJob ends its Job's name with the minute that it is due, which all parts share.
if [ -z "${RUN:-}" ]; then
  case ${JOB##*-} in
    [0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]) RUN=$(date -u -d "@$((${JOB##*-} * 60))" +%Y%m%dT%H%M%SZ) ;;
    *) RUN=$(date -u +%Y%m%dT%H%M%SZ) ;;
  esac
fi
own="$FORMAT,origin=$ORIGIN,part=$PART,reason=$REASON"

restic unlock  # Only of what has been dead for half an hour.
status=0
restic backup "/backup/$PART" --retry-lock 6h --no-scan \
  --tag "$own,run=$RUN,parts=$PARTS,release=$RELEASE" || status=$?
if [ "$status" = $UNREAD_FILES ]; then
  # It is kept for what it has, but neither a restore nor the retention counts it.
  restic tag --retry-lock 6h --tag "$own,run=$RUN" --set "incomplete,part=$PART,run=$RUN"
fi
[ "$status" = 0 ] || exit "$status"

if [ -n "${KEEP:-}" ]; then
  restic forget --retry-lock 6h --tag "$own" $KEEP --prune
fi
