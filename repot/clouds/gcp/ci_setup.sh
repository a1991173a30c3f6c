export CLOUDSDK_CORE_PROJECT="$project"
account="$name@$project.iam.gserviceaccount.com"
gcloud iam service-accounts create "$name"
# The first also gives access to the cluster.
for role in container.admin compute.admin storage.admin artifactregistry.admin \
  iam.serviceAccountAdmin iam.serviceAccountUser resourcemanager.projectIamAdmin; do
  gcloud projects add-iam-policy-binding "$project" --condition=None \
    --member="serviceAccount:$account" --role="roles/$role" >/dev/null
done

gcloud iam workload-identity-pools create "$name" --location=global
gcloud iam workload-identity-pools providers create-oidc "$name" --location=global \
  --workload-identity-pool="$name" --issuer-uri="$issuer" --allowed-audiences="$audience" \
  --attribute-mapping=google.subject=assertion.sub \
  --attribute-condition="assertion.sub == '$subject'"
pool=$(gcloud iam workload-identity-pools describe "$name" --location=global --format='value(name)')
gcloud iam service-accounts add-iam-policy-binding "$account" \
  --role=roles/iam.workloadIdentityUser --member="principalSet://iam.googleapis.com/$pool/*"

echo "GCP_IDENTITY_PROVIDER=$pool/providers/$name"
echo "GCP_SERVICE_ACCOUNT=$account"
