# place FILE: makes standard input the content of FILE, and loses nothing that was there.
# Other content stays as FILE.saved-N. A link or a folder is the user's choice, and is left alone.
place() (
    if [ -L "$1" ] || { [ -e "$1" ] && [ ! -f "$1" ]; }; then
        exit 0
    fi
    new=$(mktemp "$1.new-XXXXXX") || exit
    trap 'rm -f "$new"' EXIT
    cat >"$new" && chmod 644 "$new" || exit
    if [ -e "$1" ]; then
        cmp -s "$new" "$1" && exit 0
        number=1
        # `ln` never overwrites, even when two of a user's servers start at once.
        until cmp -s "$1" "$1.saved-$number" || ln -T "$1" "$1.saved-$number" 2>/dev/null; do
            [ -e "$1.saved-$number" ] || exit
            number=$((number + 1))
        done
    fi
    mv -f "$new" "$1"
)
