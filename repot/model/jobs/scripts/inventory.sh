# usage: inventory.sh FILE [EARLIER]
# Lists what matters in Keycloak's database, in a form that versions 15 and 26 share. It prints a
# digest of the first list. It fails if a line of that is gone, or if there are other users.
set -eu
export LC_ALL=C
psql --no-psqlrc --quiet --tuples-only --no-align --set=ON_ERROR_STOP=1 --output="$1" <<'SQL'
SELECT format('%s %s %s', kind, to_json(name), encode(sha256(convert_to(fields, 'UTF8')), 'hex')) FROM (
  SELECT 'user', username, ROW(id, realm_id, email, email_verified, enabled, first_name, last_name,
    federation_link)::text FROM user_entity
  UNION ALL SELECT 'credential of', username, ROW(u.id, type, secret_data, credential_data)::text
    -- The trial signs in with it, and Keycloak then hashes it anew.
    FROM credential c JOIN user_entity u ON u.id = user_id WHERE username <> 'nebari-bot'
  UNION ALL SELECT 'attribute of', username, ROW(u.id, name, value)::text
    FROM user_attribute JOIN user_entity u ON u.id = user_id
  UNION ALL SELECT 'membership of', username, ROW(u.id, group_id)::text
    FROM user_group_membership JOIN user_entity u ON u.id = user_id
  UNION ALL SELECT 'role of', username, ROW(u.id, role_id)::text
    FROM user_role_mapping JOIN user_entity u ON u.id = user_id
  UNION ALL SELECT 'outside account of', username, ROW(u.id, identity_provider, federated_user_id)::text
    FROM federated_identity JOIN user_entity u ON u.id = user_id
  UNION ALL SELECT 'group', name, ROW(id, realm_id, parent_group)::text FROM keycloak_group
  UNION ALL SELECT 'attribute of group', g.name, ROW(g.id, a.name, value)::text
    FROM group_attribute a JOIN keycloak_group g ON g.id = group_id
  UNION ALL SELECT 'role of group', name, ROW(g.id, role_id)::text
    FROM group_role_mapping JOIN keycloak_group g ON g.id = group_id
  UNION ALL SELECT 'role', name, ROW(id, client)::text FROM keycloak_role
  UNION ALL SELECT 'attribute of role', r.name, ROW(r.id, a.name, value)::text
    FROM role_attribute a JOIN keycloak_role r ON r.id = role_id
  UNION ALL SELECT 'client', client_id, ROW(id, realm_id, enabled, secret, public_client,
    standard_flow_enabled, service_accounts_enabled)::text FROM client
  UNION ALL SELECT 'redirect of client', c.client_id, ROW(c.id, value)::text
    FROM redirect_uris r JOIN client c ON c.id = r.client_id
  UNION ALL SELECT 'mapper of client', c.client_id, ROW(m.id, m.name, protocol_mapper_name)::text
    FROM protocol_mapper m JOIN client c ON c.id = m.client_id
  UNION ALL SELECT 'identity provider', provider_alias, ROW(internal_id, provider_id, enabled)::text
    FROM identity_provider
  UNION ALL SELECT 'setting of identity provider', provider_alias, ROW(internal_id, name, value)::text
    FROM identity_provider_config JOIN identity_provider ON internal_id = identity_provider_id
    WHERE name <> 'hideOnLoginPage'  -- It becomes a column.
  UNION ALL SELECT 'mapper of identity provider', idp_alias, ROW(id, name, idp_mapper_name)::text
    FROM identity_provider_mapper
  UNION ALL SELECT 'user federation', c.name, ROW(c.id, provider_id, s.name, value)::text
    FROM component c LEFT JOIN component_config s ON component_id = c.id
      AND s.name IN ('connectionUrl', 'usersDn', 'bindDn', 'bindCredential')
    WHERE provider_type = 'org.keycloak.storage.UserStorageProvider'
) AS listed (kind, name, fields);
SQL
sort -u -o "$1" "$1"
if [ $# = 2 ]; then
  comm -23 "$2" "$1" | sed 's/^/Lost or changed: /; s/ [0-9a-f]*$//' >"$1.differences"
  comm -13 "$2" "$1" | sed -n '/^user "/{s/^/New: /; s/ [0-9a-f]*$//; p;}' >>"$1.differences"
  if [ -s "$1.differences" ]; then
    cat "$1.differences"
    exit 1
  fi
fi
sha256sum <"${2:-$1}"
