#!/bin/sh
cloned=/opt/data/custom-themes/themes
if [ -d "$cloned" ]; then
  cp -R "$cloned"/* /opt/jboss/keycloak/themes/
fi
