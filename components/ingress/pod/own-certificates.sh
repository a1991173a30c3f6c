# usage: own-certificates.sh FOLDER FILE
# Traefik ignores a file of certificates that a group can read, and Kubernetes opens every file on
# the disk to the pod's group. Traefik 2 wrote acme.json as root, so Traefik 3 starts from a copy.
set -eu
cd "$1"
if [ -e acme.json ] && [ ! -e "$2" ]; then
  cp acme.json "$2.new"
  mv "$2.new" "$2"
fi
[ ! -e "$2" ] || chmod 600 "$2"
