# ambit test -c examples/catalog/ambit.yaml examples/catalog/policy_test.yaml
env: {ISSUER_URL: "https://login.example.com", CATALOG_URL: "https://catalog.example.com"}   # neither is contacted
user: alice
roles: [buyer]   # as her token would say

cases:
  - name: A buyer may read everything herself
    calls:
      - {tool: list_catalogs, expect: allow}
      - {tool: get_product, args: {catalog: garden, sku: G-1}, expect: allow}

  - name: Her browser sees no cost prices
    agents: [browser]
    calls:
      - {tool: get_catalog, args: {catalog: garden}, expect: {decision: allow, listed: true}}
      - {tool: get_product, args: {catalog: garden, sku: G-1}, expect: {code: capability, listed: false}}

  - name: Billing cannot lend its access to the verifier
    agents: [billing, verifier]
    calls:
      - {tool: get_product, args: {catalog: garden, sku: G-1}, expect: {code: capability, agent: verifier}}

  - name: An agent gets no more than its person
    roles: []
    user: visitor
    agents: [superbot]
    calls:
      - {tool: list_catalogs, expect: ceiling}

  - name: A task opens only a catalog that it was shown, and only once
    agents: [browser]
    task:
      tools:
        list_catalogs: {}
        get_catalog:
          args: {catalog: {from: {tool: list_catalogs, path: "$.items[*].id"}}}
          max_calls: 1
    calls:
      - {tool: get_catalog, args: {catalog: garden}, expect: {code: argument-out-of-scope, argument: catalog}}
      - {tool: list_catalogs, result: {items: [{id: garden}]}, expect: allow}
      - {tool: get_catalog, args: {catalog: wine}, expect: deny}
      - {tool: get_catalog, args: {catalog: garden}, expect: allow}
      - {tool: get_catalog, args: {catalog: garden}, expect: budget-spent}
