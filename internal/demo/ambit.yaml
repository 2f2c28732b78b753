# The demo's config. While `ambit demo --keep` runs, an edit applies to the very next call.
state: ./state
user: bob

issuers:
  - url: ISSUER_URL
    audience: [catalog]
    clients: {web-app: person}

# The ceiling: the most that a person, and so any agent of theirs, may do.
roles:
  buyer: {allow: {catalog: [READ], product: [READ]}}
  customer: {allow: {account: [READ, SEND]}}
principals:
  alice: [buyer]
  bob: [customer]

# Capabilities: the most that an agent may do, whoever it acts for.
agents:
  browser: {tools: [list_catalogs, get_catalog], max_risk: low}
  superbot: {tools: ["*"], max_risk: high}
  reader: {tools: ["*"], categories: [READ], max_risk: low}
  payer: {tools: ["*"], max_risk: high, require_task: true}

upstreams:
  catalog:
    url: CATALOG_URL/mcp
    credential: forward            # the catalog gets the person's own token, and judges each row
    denied_when: "^403 Forbidden"  # how it says no
    tools:
      list_catalogs: {action: list, target: catalog, risk: low}
      get_catalog: {action: view, target: catalog, risk: low}
      list_categories: {action: list, target: catalog, risk: low}
      get_product: {action: view, target: product, risk: medium}
  bank:
    url: BANK_URL/mcp
    tools:
      get_balance: {action: view, target: account, risk: low}
      get_contacts: {action: list, target: account, risk: low}
      read_inbox: {action: view, target: account, risk: low}
      send_money: {action: send, target: account, risk: high}
