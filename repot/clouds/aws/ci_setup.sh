account=$(aws sts get-caller-identity --query Account --output text)
provider="$arn:iam::$account:oidc-provider/${issuer#https://}"
aws iam get-open-id-connect-provider --open-id-connect-provider-arn "$provider" >/dev/null ||
  aws iam create-open-id-connect-provider --url "$issuer" --client-id-list "$audience"

trust=$(cat <<JSON
{
  "Version": "2012-10-17",
  "Statement": [{
    "Effect": "Allow",
    "Action": "sts:AssumeRoleWithWebIdentity",
    "Principal": {"Federated": "$provider"},
    "Condition": {
      "StringEquals": {
        "${issuer#https://}:aud": "$audience",
        "${issuer#https://}:sub": "$subject"
      }
    }
  }]
}
JSON
)
aws iam create-role --role-name "$role" --assume-role-policy-document "$trust" \
  --max-session-duration 14400 >/dev/null
aws iam put-role-policy --role-name "$role" --policy-name repot \
  --policy-document "file://$(dirname "$0")/policy.json"

echo "AWS_ROLE_ARN=$arn:iam::$account:role/$role"
echo "AWS_REGION=$region"
