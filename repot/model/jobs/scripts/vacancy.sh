# usage: vacancy.sh STATUS FOLDER...
set -eu
occupied=$1
shift
for folder; do
  [ -e "$folder" ] || continue
  first=$(find "$folder" ! -type d -print -quit)
  [ -z "$first" ] || exit "$occupied"
done
