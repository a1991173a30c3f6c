# Renews the pull secret, whose token lasts twelve hours. Without a new token, the old one stays.
set -eu
token=$(aws ecr get-login-password --region "$AWS_REGION")
[ -n "$token" ]

kubectl delete secret extcrcreds --ignore-not-found
kubectl create secret docker-registry extcrcreds \
    --docker-server="https://$AWS_ACCOUNT.dkr.ecr.$AWS_REGION.amazonaws.com" \
    --docker-username=AWS --docker-password="$token" --docker-email=unused@example.com
kubectl patch serviceaccount default --patch '{"imagePullSecrets": [{"name": "extcrcreds"}]}'
