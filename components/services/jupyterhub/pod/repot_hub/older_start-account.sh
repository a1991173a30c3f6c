# Runs as the user, as the server starts.
home=$1 passwd=$2 group=$3 condarc=$4 jupyter_config=$5 shared=$6 certificates=${7-} trusted=${8-}

printf '%s\n' "$passwd" >"${NSS_WRAPPER_PASSWD:-/tmp/passwd}" || exit
printf '%s\n' "$group" >"${NSS_WRAPPER_GROUP:-/tmp/group}" || exit

# Most programs read one file of roots only. An image has its own in any of these places.
if [ -n "$certificates" ]; then
    cat /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt \
        /opt/conda/ssl/cacert.pem >"$trusted" 2>/dev/null
    printf '\n%s\n' "$certificates" >>"$trusted"
fi

# Anything else of this name is the user's own.
if [ -z "$shared" ]; then
    [ "$(readlink "$home/shared")" != /shared ] || rm "$home/shared"
elif [ ! -e "$home/shared" ] && [ ! -L "$home/shared" ]; then
    ln -sT /shared "$home/shared"
fi

printf '%s' "$condarc" | place "$home/.condarc"
mkdir -p "$home/.jupyter" &&
    printf '%s' "$jupyter_config" | place "$home/.jupyter/jupyter_config.json"
# A failure here would kill the server, and with a full disk the user needs it to make room.
exit 0
