# usage: restore_folder.sh SNAPSHOT PARENT NAME PATTERN BESIDE
# With BESIDE, it goes into a new folder of that name within the present one.
set -eu
target=$2
[ -d "$target" ] || mkdir -m 755 "$target"
if [ -n "$5" ]; then
  target=$2/$3/$5
  mkdir -m 755 "$target"  # It fails on whatever is there, even a link.
fi
restic restore --no-lock "$1:$2" --include "/$4" --target "$target" --sparse --verify \
  --exclude-xattr security.selinux --exclude-xattr system.nfs4_acl
if [ -n "$5" ]; then
  chown -h "$(stat -c %u:%g "$2/$3")" "$target"
fi
