# Runs as root before the server starts. Arguments: the home directory, the skeleton.
chmod 777 "$1" || exit

# A ConfigMap's own entries start with two dots.
for file in "$2"/* "$2"/.[!.]*; do
    [ ! -f "$file" ] || place "$1/${file##*/}" <"$file"
done
# With a full disk the user still needs a server, to make room.
exit 0
