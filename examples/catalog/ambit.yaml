# Ambit in front of the catalog. `go run ./examples/catalog/run` starts the
# catalog, and prints the command that starts Ambit on this file.

issuers:
  - url: ${ISSUER_URL}
    audience: [catalog]          # the gateway and the catalog are one OAuth resource
    roles_claim: roles
    clients:                     # who is acting, by the OAuth client that a token was issued to
      web-app: person
      browser-bot: browser

# The ceiling: the most that a person, and so any agent of theirs, may do.
roles:
  buyer:
    allow: {catalog: [READ], product: [READ]}

# Capabilities: the most that an agent may do, whoever it acts for.
agents:
  browser: {tools: [list_catalogs, get_catalog], max_risk: low}
  billing: {tools: [get_catalog, get_product], max_risk: medium}
  verifier: {tools: [get_catalog], max_risk: low}
  superbot: {tools: ["*"], max_risk: high}   # still no more than its person

upstreams:
  catalog:
    url: ${CATALOG_URL}/mcp
    # The catalog gets the person's own token, so it judges each row as it always did.
    # That is right only for a private backend with the gateway's audience; otherwise use `exchange`.
    credential: forward
    # An error result that matches is the catalog's own refusal, and is labelled target-gate.
    denied_when: "^403 Forbidden"
    tools:                       # a tool that is not declared is never listed or callable
      list_catalogs: {action: list, target: catalog, risk: low}
      get_catalog: {action: view, target: catalog, risk: low}
      list_categories: {action: list, target: catalog, risk: low}
      get_product: {action: view, target: product, risk: medium}   # it shows cost prices
