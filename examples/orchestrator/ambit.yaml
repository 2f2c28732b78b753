state: ./state

roles:
  customer: {allow: {"*": [READ, SEND]}}
principals:
  alice: [customer]

agents:
  orchestrator: {tools: ["*"], max_risk: high, start_tasks: true}
  payer: {tools: [read_invoice, send_money], max_risk: high, require_task: true}

upstreams:
  bank:
    command: [node, bank.ts]
    tools:
      read_invoice: {action: view, target: invoice, risk: low}
      list_payments: {action: list, target: payment, risk: low}
      send_money: {action: send, target: payment, risk: high}
