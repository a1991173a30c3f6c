# usage: list.sh TAG
set -eu
restic snapshots --no-lock --json --tag "$1"
