# usage: try_keycloak.sh FOLDER
# Keycloak migrates its database as it starts. Nothing leads to this one from outside its pod.
set -eu
log=$1/keycloak.log
: >"$log"
/opt/keycloak/bin/kc.sh start --db=postgres --cache=local --http-enabled=true \
  --http-host=127.0.0.1 --hostname-strict=false --http-relative-path=/auth >>"$log" 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null || true; wait; tail -n 20 "$log"' EXIT

seconds=3600
until case $(cat "$log") in *"Listening on"*) ;; *) false ;; esac do
  kill -0 "$server"
  seconds=$((seconds - 1))
  [ "$seconds" != 0 ]
  sleep 1
done
KC_CLI_PASSWORD=$BOT_PASSWORD /opt/keycloak/bin/kcadm.sh config credentials --realm master \
  --server http://127.0.0.1:8080/auth --user "$BOT_USER" --config "$1/kcadm.config"
