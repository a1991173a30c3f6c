controller: {nodeSelector: {}}
