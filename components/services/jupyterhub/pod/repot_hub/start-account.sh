# Runs as the user, as the server starts. An argument is empty if there is nothing to do for it.
home=$1 shared=$2 condarc=$3 jupyter_config=$4 certificates=$5 trusted=$6

# Most programs read one file of roots only. An image has its own in any of these places.
if [ -n "$certificates" ]; then
    cat /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt \
        /opt/conda/ssl/cacert.pem /srv/conda/ssl/cacert.pem >"$trusted" 2>/dev/null
    printf '\n%s\n' "$certificates" >>"$trusted"
fi

# Anything else of this name is the user's own.
if [ -z "$shared" ]; then
    [ "$(readlink "$home/shared")" != /shared ] || rm "$home/shared"
elif [ ! -e "$home/shared" ] && [ ! -L "$home/shared" ]; then
    ln -sT /shared "$home/shared"
fi

if [ -n "$condarc" ]; then
    printf '%s' "$condarc" | place "$home/.condarc"
    mkdir -p "$home/.jupyter" &&
        printf '%s' "$jupyter_config" | place "$home/.jupyter/jupyter_config.json"
fi
# A failure here would kill the server, and with a full disk the user needs it to make room.
exit 0
