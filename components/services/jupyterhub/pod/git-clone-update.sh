#!/bin/sh
# Gives a user the initial repositories. Run it in the home directory, as that user.
#
#     git-clone-update.sh 'FOLDER URL'...
#
# Each folder is cloned, or fast-forwarded if it is already a clean clone of that URL. That
# happens once: the file .firstrun then marks it as the user's. Nothing of the user's is ever
# changed, and no failure keeps the server from starting.

MARKER=.firstrun
ERRORS=.git-sync-errors.txt
# A server has ten minutes to start, and a new node takes some of them.
DEADLINE=$(($(date +%s) + ${CLONE_SECONDS:-240}))

# Nobody is there to type a password.
export GIT_TERMINAL_PROMPT=0 GIT_SSH_COMMAND='ssh -o BatchMode=yes'

within() {
    left=$((DEADLINE - $(date +%s)))
    [ "$left" -le "$1" ] || left=$1
    shift
    [ "$left" -gt 0 ] && timeout "$left" "$@"
}

# The first call gives up early on a host that does not answer.
download() {
    within 20 git ls-remote -- "$url" HEAD >/dev/null && within "$DEADLINE" git "$@"
}

# The URL is never reported, since it may hold a token.
report() {
    printf '%s: %s\n' "$folder" "$1" | tee -a "$ERRORS" >&2
    return 1
}

clone() {
    # Cloned aside and then renamed, so that an interrupted clone leaves no half-made folder.
    parent=$(dirname -- "$folder")
    mkdir -p -- "$parent" && staging=$(mktemp -d -- "$parent/.cloning-XXXXXX") ||
        report "could not be created" || return
    # `mv -T` replaces an empty directory and refuses any other.
    download clone --quiet -- "$url" "$staging/clone" && mv -T -- "$staging/clone" "$folder"
    status=$?
    rm -rf -- "$staging"
    [ "$status" = 0 ] || report "could not be cloned; it is tried again at the next start"
}

update() {
    [ "$(git -C "$folder" config --get remote.origin.url)" = "$url" ] ||
        report "is another repository, and was left as it is" || return
    changes=$(git -C "$folder" status --porcelain --untracked-files=no) && [ -z "$changes" ] ||
        report "has uncommitted changes, and was left as it is" || return
    download -C "$folder" fetch --quiet origin ||
        report "could not be fetched; it is tried again at the next start" || return
    # Unless told otherwise, a merge overwrites files that Git ignores.
    git -C "$folder" merge --quiet --ff-only --no-overwrite-ignore '@{upstream}' ||
        report "has work that an update would disturb, and was left as it is"
}

mark() {
    [ -e "$folder/$MARKER" ] || [ -L "$folder/$MARKER" ] || : >"$folder/$MARKER"
    mkdir -p -- "$folder/.git/info" && printf '\n/%s\n' "$MARKER" >>"$folder/.git/info/exclude"
}

provide() {
    case "/$folder/" in
    //* | */../*) report "is not within the home directory" || return ;;
    esac
    if [ -e "$folder/$MARKER" ]; then
        return
    elif [ -d "$folder/.git" ]; then
        update && mark
    elif [ -L "$folder" ] || { [ -e "$folder" ] && [ -n "$(ls -A -- "$folder")" ]; }; then
        report "already holds other files, and was left as it is"
    else
        clone && mark
    fi
}

# It lists the failures of the latest start only.
rm -f -- "$ERRORS"
for pair in "$@"; do
    folder=${pair%% *}
    url=${pair#* }
    (provide)
done
exit 0
