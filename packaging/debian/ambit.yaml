# As it stands, this config lets nobody call anything. Edits apply to the next call.
listen: 127.0.0.1:8080
state: /var/lib/ambit

# Who may sign in, and which agent each OAuth client is.
# url: https://ambit.example.com/mcp
# issuers:
#   - url: https://login.example.com
#     roles_claim: roles
#     clients: {web-app: person, "*": assistant}

roles:
  reader: {allow: {"*": [READ]}}
# principals:
#   alice: [reader]

agents:
  assistant: {tools: ["*"], categories: [READ], max_risk: low}

# Set CRM_TOKEN in /etc/ambit/environment.
# upstreams:
#   crm:
#     url: https://crm.example.com/mcp
#     headers: {Authorization: "Bearer ${CRM_TOKEN}"}
#     tools:
#       get_*: {action: view, target: customer, risk: low}
