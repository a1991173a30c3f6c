# usage: place_database.sh FROM TO
set -eu
name=jupyterhub.sqlite
cp -p "$1/$name" "$2/$name.restoring"
sync
# SQLite would play the old database's journal into the new one.
rm -f "$2/$name-journal" "$2/$name-wal" "$2/$name-shm"
mv "$2/$name.restoring" "$2/$name"
