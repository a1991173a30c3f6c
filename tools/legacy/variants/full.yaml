# Every optional feature that runs in the cluster. Each value that starts with "marker" is a secret.
storage: {type: cephfs}
jhub_apps: {enabled: true}
telemetry: {jupyterlab_pioneer: {enabled: true}}
monitoring: {healthchecks: {enabled: true}}
external_container_reg:
  enabled: true
  access_key_id: marker-registry-key-id
  secret_access_key: marker-registry-secret
  extcr_account: "123456789012"
  extcr_region: us-west-2
helm_extensions:
  - name: example-chart
    repository: https://charts.example.com/stable
    chart: example
    version: 1.2.3
    overrides: {replicaCount: 2}
tf_extensions:
  - name: portal
    image: example.com/portal:1.0
    urlslug: portal
    private: true
    oauth2client: true
    keycloakadmin: true
    jwt: true
    nebariconfigyaml: true
    logout: /logout
    envs: [{name: GREETING, value: marker-extension-variable}]
  # With no `logout`, which Nebari puts into the hub's sign-out address as the word None.
  - {name: status, image: "example.com/status:1.0", urlslug: status, envs: []}
