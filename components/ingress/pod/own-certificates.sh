# usage: own-certificates.sh FOLDER FILE USER
# Traefik 2 keeps its certificates in acme.json, as root. Traefik 3 runs as USER, on a copy.
# Kubernetes opens the files of most disks to the pod's group, so that USER can make that copy. For
# the other disks, root makes one beforehand.
set -eu
cd "$1"
copy=certificates.json
if [ -s acme.json ] && { [ ! -s $copy ] || [ acme.json -nt $copy ]; }; then
  rm -f $copy.new || true
  if (umask 077 && cat acme.json >$copy.new) && chown "$3" $copy.new; then
    mv -f $copy.new $copy
  else
    echo "acme.json could not be copied for the user $3." >&2
  fi
fi
# Traefik ignores a file of certificates that a group can read.
[ ! -e "$2" ] || chmod 600 "$2"
