# Who a coding agent works for, and as which agent. The rules are in the file under "task".
user: USER
principals: {USER: [developer]}
roles: {developer: {allow: {"*": [READ, WRITE, EXECUTE, SEND]}}}
agents:
  coder: {tools: ["*"], max_risk: high}
  subagent: {tools: ["*"], max_risk: high} # any sub-agent whose type has no profile here
hook: {agent: coder, subagent: subagent, task: SCOPE, root: ROOT}
