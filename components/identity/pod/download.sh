# usage: download.sh URL FILE SHA256
set -eu
verify() { echo "$2  $1" | sha256sum -c; }
if ! verify "$2" "$3" 2>/dev/null; then
  wget -O "$2" "$1"
  verify "$2" "$3"
fi
chmod 644 "$2"
