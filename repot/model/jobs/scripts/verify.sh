# usage: verify.sh (SNAPSHOT PATH)...
# restic checks the hash of all that it reads. Unlike `check`, this reads only what is wanted.
set -eu
while [ $# != 0 ]; do
  restic dump --no-lock "$1" "$2" >/dev/null
  shift 2
done
