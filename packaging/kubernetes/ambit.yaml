# The config that gateway.yaml mounts.
listen: :8080
metrics: :9464
url: https://ambit.example.com/mcp
state: /var/lib/ambit/state
database: ${DATABASE_URL}
keys: ${KEY_FILE}

issuers:
  - url: https://login.example.com
    roles_claim: roles
    clients: {"*": assistant}

roles:
  reader: {allow: {"*": [READ]}}
agents:
  assistant: {tools: ["*"], categories: [READ], max_risk: low}

upstreams:
  crm:
    url: https://crm.example.com/mcp
    tools:
      get_*: {action: view, target: customer, risk: low}
