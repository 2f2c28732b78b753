# What an editor shows for each key, by the name of the Go struct that has it. A test fails for a key that is missing here.
Document:
  listen: Where `serve` listens. The default is 127.0.0.1:8080.
  url: The public address of the MCP endpoint, and the default audience.
  state: The directory of keys, audit log and SQLite database.
  database: A postgres:// address, for replicas that share state.
  keys: A mounted key file, in place of the one in the state directory.
  user: Who local commands run as when --user is not given.
  issuers: The OpenID Connect providers whose tokens are accepted.
  roles: The most that people, and so their agents, may do.
  principals: The roles of each person, beside those from a token or a supplier.
  agents: The most that each agent may do, whoever it acts for.
  suppliers: HTTP services that are asked on each request.
  upstreams: The MCP servers behind the gateway.
  tools: Declarations of tools that Ambit judges but does not proxy.
  actions: More actions, by new or built-in category.
  policy: Your own Rego, or an OPA server.
  agent_gate: audit records what capabilities would deny, and off ignores them. Ceilings and scopes always hold.
  roster: How lists are cut. It never affects a call.
  max_chain: The most agents in a chain. The default is 8.
  tasks: Bounds on task tokens.
  hook: Settings of the coding-agent hook.
  tls: With a certificate and a key, `serve` speaks HTTPS.
  origins: Browser origins that may call, besides the gateway's own.
  hosts: Host names to accept, besides that of `url`.
  limits: What callers can make the gateway hold.
  audit: What the audit log keeps.
  console: Administrators and sign-in of the web console.
  api: Settings of the decision API.
  metrics: An address of their own for metrics and probes.
  alerts: The webhook that hears of denials, changed tools and waiting approvals.
Alerts:
  url: Where to post.
  secret: Signs each post. It is whsec_ and then base64, or any other text.
  headers: Headers to send with each post.
  events: Which events to post. The default is all.
  interval: The least time between posts. The default is 5s.
Issuer:
  url: Where discovery starts, and the exact iss of the tokens.
  name: Required with several issuers. Principals are then name:sub.
  accept_issuers: Further exact iss values, signed with the same keys.
  audience: The accepted aud values. The default is the gateway's url.
  clients_without_audience: The clients whose tokens may have no aud.
  subject_claim: The claim that names the principal. The default is sub.
  roles_claim: The dotted path of the claim that holds roles.
  actor_claim: The claim that holds the chain. The default is act.
  claims: The claims that your Rego may see.
  clients: The agent, or `person`, that each OAuth client id or pattern stands for.
  scopes: The OAuth scopes that clients are told to ask for.
Role:
  allow: Categories or actions, per target type. "*" stands in for types with no key of their own.
  except: What is taken away from this role's allow, in the same shape.
  scope: &standing A standing scope, inline or the name of a file.
Agent:
  tools: Names or patterns, with their upstream's prefix. [] grants none.
  resources: URIs or patterns. Omitted means none.
  prompts: Names or patterns. Omitted means none.
  categories: The only categories that it may use. Omitted means no cut.
  actions: The only actions that it may use. Omitted means no cut.
  max_risk: The highest risk that it may use.
  require_task: Deny calls that come with no task token.
  start_tasks: Let the agent start tasks for its person.
  scope: *standing
Suppliers:
  roles: Gives each person more roles.
  capabilities: Gives each agent's capability.
Supplier:
  url: The service's address.
  headers: Headers to send with each request.
  timeout: How long an answer may take. The default is 2s.
UpstreamEntry:
  command: A stdio server, as a list of words.
  env: The command's environment, beside what programs need to run.
  cwd: Where the command runs. The default is the config's directory.
  url: The address of a Streamable HTTP server.
  headers: Headers to send with each request.
  tools: Declarations, under the server's own names or patterns. What is not declared is hidden and denied.
  resources: Declarations, by URI or pattern.
  prompts: Declarations, under the server's own names or patterns.
  prefix: Goes before the names of its tools and prompts.
  shared: Put all principals on one process or session.
  sampling: Let the server ask the client for sampling.
  roots: Let the server ask the client for its roots.
  timeout: How long a request may wait for its answer. The default is 10m.
  idle: How long a process or session outlives its last use. The default is 15m.
  max_connections: The most processes or sessions at one time.
  denied_when: An RE2 expression. An error result that matches is labelled as the target's own refusal.
  credential: What the server gets for each caller.
  exchange: Settings of RFC 8693 token exchange, for that credential.
Exchange:
  token_url: The default is the token endpoint of the caller's issuer.
  client_id: Ambit's own client at the issuer.
  client_secret: That client's secret.
  audience: The audience to ask for.
  resource: The resource to ask for. With no audience, the default is the upstream's url.
  scope: The OAuth scope to ask for.
Declared:
  action: What it does. Its category follows from this.
  target: The type of thing acted on, in your own words.
  risk: What an agent's max_risk is compared with.
  pin: The digest that its definition must keep. `ambit pin` writes it.
  name: The whole name that clients, agents and scopes use, in place of the prefix and its own.
Policy:
  files: Rego files with your own deny rules.
  url: An OPA server to use in place of the embedded one.
Roster:
  filter: false lists every declared tool.
  on_outage: What a list shows while a supplier is down.
Tasks:
  max_ttl: The longest life of a task token. The default is 1h.
Hook:
  agent: Stands in for --agent.
  task: The scope file that stands in for --task.
  root: The project's folder. The default comes from the host.
  subagent: The profile of a sub-agent whose type has none of its own.
  gateways: The host's MCP servers that are Ambit gateways, and judge their own calls.
TLS:
  cert: A PEM file with the certificate chain.
  key: A PEM file with the private key.
Limits:
  message_size: The largest MCP message. The default is 16MiB.
  bytes_in_flight: The most bytes of large requests that are held at once, and as many again of large replies. The default is 64MiB.
  sessions: The most open sessions and subscriptions.
  sessions_per_principal: The most of them for one person.
  session_idle: How long an unused HTTP session lasts.
  requests: The most requests in flight.
  requests_per_principal: The most of them for one person.
Audit:
  results: Record tools' results too.
  retain: How long records are kept. The default is for ever.
Console:
  admins: The roles that see everything.
  client_id: The console's client at the issuer.
  client_secret: That client's secret, unless it is a public one.
  issuer: The url or name of the issuer to sign in through.
API:
  enforcement_points: The secret of each program that may ask about anyone, by a name of your choice.
  keep_authorization: Have Envoy pass a person's own token on to the server.

Table:
  <<: &who
    user: Who is calling. The default is the config's user.
    roles: Roles that the person's token would carry, beside those under principals.
    claims: Claims that your Rego sees.
    agents: The chain, oldest first.
    task: The task's scope, inline or the name of a file beside this one.
  env: Values for the config's variables, in place of the environment's.
  cases: The cases. Each starts from a fresh state.
Case:
  <<: *who
  name: What the case shows.
  narrow: Blocks that are added to the task's token, in order.
  revoked: Whose access has been revoked.
  calls: The calls, in order.
Narrowing:
  agent: One more hop.
  scope: One more scope, inline or the name of a file.
Revoked:
  users: People's ids.
  agents: Agents' ids.
Call:
  tool: The tool's name, as clients see it.
  resource: A resource's URI, in place of a tool.
  prompt: A prompt's name, in place of a tool.
  args: The arguments. Digits are kept exactly.
  wait: The time that passes before the call.
  expect: allow, deny, ask, a code, or a mapping that says more.
  result: The structured result, which from rules read.
  fails: The tool answers with an error, so the call does not count for after.
  approved_by: The person who approves, once the call has asked. Repeat the call to use the approval.
Expectation:
  decision: ask is a call that waits for approval, which deny does not cover.
  layer: The layer that refuses.
  code: Why it refuses.
  argument: The argument at fault.
  agent: The agent at fault.
  listed: Whether the caller's list shows it. With nothing else expected, no call is made.
