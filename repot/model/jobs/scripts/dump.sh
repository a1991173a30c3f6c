# usage: dump.sh FOLDER [FILE]...
set -eu
folder=$1
shift
# Not compressed, so that restic stores only what has changed.
pg_dump --format=custom --compress=0 --file="$folder/database"
pg_restore --file=/dev/null "$folder/database"
for file; do cp -L "$file" "$folder/"; done
