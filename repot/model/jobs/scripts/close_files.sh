# usage: close_files.sh FOLDER
# Closes the builds' files to all but root and conda-store's server. MinIO left them open to all.
set -eu
chown -hR 0:1000 "$1"
chmod -R u=rwX,g=rX,o=,a-s "$1"
