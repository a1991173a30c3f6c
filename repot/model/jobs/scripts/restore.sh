# usage: restore.sh SNAPSHOT FOLDER...
# Files that the snapshot lacks stay, and so does a folder that it lacks.
set -eu
snapshot=$1
shift
for folder; do
  listed=$(restic ls --no-lock "$snapshot" "${folder%/*}")
  if echo "$listed" | grep -qxF "$folder"; then
    restic restore --no-lock "$snapshot:$folder" --target "$folder" --sparse --verify \
      --exclude-xattr security.selinux --exclude-xattr system.nfs4_acl
  fi
done
