server: memory-server
about: "@modelcontextprotocol/server-memory 2026.8.31"
target: memory
groups:
  - {action: view, risk: low, tools: [read_graph, open_nodes]}
  - {action: list, risk: low, tools: [search_nodes]}
  - {action: create, risk: medium, tools: [create_entities, create_relations]}
  - {action: update, risk: medium, tools: [add_observations]}
  - {action: delete, risk: high, tools: [delete_entities, delete_observations, delete_relations]}
