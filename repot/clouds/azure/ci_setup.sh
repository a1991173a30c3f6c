subscription=$(az account show --query id --output tsv)
client=$(az ad app create --display-name "$name" --query appId --output tsv)
az ad sp create --id "$client" >/dev/null
az ad app federated-credential create --id "$client" --parameters @- <<JSON >/dev/null
{"name": "$name", "issuer": "$issuer", "subject": "$subject", "audiences": ["$audience"]}
JSON
# The first also gives access to the cluster, and the second to the state.
for role in Contributor 'Storage Blob Data Contributor'; do
  az role assignment create --assignee "$client" --role "$role" \
    --scope "/subscriptions/$subscription" >/dev/null
done

echo "AZURE_CLIENT_ID=$client"
echo "AZURE_TENANT_ID=$(az account show --query tenantId --output tsv)"
echo "AZURE_SUBSCRIPTION_ID=$subscription"
