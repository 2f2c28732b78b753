openapi: 3.1.0
info:
  title: Ambit
  version: "1"
  summary: Start and narrow tasks, and ask for decisions.
  license: {name: Apache-2.0, identifier: Apache-2.0}
security:
  - bearer: []
paths:
  /v1/tasks:
    post:
      operationId: startTask
      summary: Start a task
      description: A caller with hops may start one only if every hop has start_tasks. A task cannot start another.
      parameters:
        - $ref: "#/components/parameters/Chain"
        - $ref: "#/components/parameters/Task"
        - name: Idempotency-Key
          in: header
          description: A repeat by the same person and chain gets the same task, and so the same budget.
          schema: {type: string, minLength: 1, maxLength: 255}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Block", required: [scope]}
      responses:
        "200": {$ref: "#/components/responses/Token"}
        "400": {$ref: "#/components/responses/Error"}
        "401": {$ref: "#/components/responses/Error"}
        "403": {$ref: "#/components/responses/Error"}
        "413": {$ref: "#/components/responses/Error"}
        "422": {$ref: "#/components/responses/Error", description: The Idempotency-Key came before with another body.}
        "429": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
  /v1/tasks/narrow:
    post:
      operationId: narrowTask
      summary: Add a block to the caller's task token
      parameters:
        - $ref: "#/components/parameters/Chain"
        - $ref: "#/components/parameters/Task"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Block"}
      responses:
        "200": {$ref: "#/components/responses/Token"}
        "400": {$ref: "#/components/responses/Error"}
        "401": {$ref: "#/components/responses/Error"}
        "403": {$ref: "#/components/responses/Error"}
        "413": {$ref: "#/components/responses/Error"}
        "429": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
  /access/v1/evaluation:
    post:
      operationId: evaluate
      summary: Decide one call (OpenID AuthZEN 1.0)
      description: It is recorded, and spends its budgets, unless it is a dry run.
      parameters:
        - $ref: "#/components/parameters/Chain"
        - $ref: "#/components/parameters/Task"
        - $ref: "#/components/parameters/RequestID"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Evaluation"
              required: [subject, action, resource]
              properties:
                options: {$ref: "#/components/schemas/Options"}
      responses:
        "200":
          description: The decision, whether it permits or denies.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Decision"}
        "400": {$ref: "#/components/responses/Error"}
        "401": {$ref: "#/components/responses/Error"}
        "403": {$ref: "#/components/responses/Error", description: "The subject is someone else, and the caller is no enforcement point."}
        "413": {$ref: "#/components/responses/Error"}
        "429": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
  /access/v1/evaluations:
    post:
      operationId: evaluateMany
      summary: Decide several calls, in order (OpenID AuthZEN 1.0)
      description: The top level holds defaults. With no evaluations, it is one evaluation, and gets one decision.
      parameters:
        - $ref: "#/components/parameters/Chain"
        - $ref: "#/components/parameters/Task"
        - $ref: "#/components/parameters/RequestID"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Evaluation"
              properties:
                options: {$ref: "#/components/schemas/Options"}
                evaluations: {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/Evaluation"}}
      responses:
        "200":
          description: The decisions.
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Decision"
                  - type: object
                    required: [evaluations]
                    additionalProperties: false
                    properties:
                      evaluations: {type: array, items: {$ref: "#/components/schemas/Decision"}}
        "400": {$ref: "#/components/responses/Error"}
        "401": {$ref: "#/components/responses/Error"}
        "403": {$ref: "#/components/responses/Error"}
        "413": {$ref: "#/components/responses/Error"}
        "429": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
  /.well-known/authzen-configuration:
    get:
      operationId: discover
      summary: Find the AuthZEN endpoints
      security: []
      responses:
        "200":
          description: The decision point's metadata.
          content:
            application/json:
              schema:
                type: object
                required: [policy_decision_point, access_evaluation_endpoint, access_evaluations_endpoint]
                additionalProperties: false
                properties:
                  policy_decision_point: {type: string, format: uri}
                  access_evaluation_endpoint: {type: string, format: uri}
                  access_evaluations_endpoint: {type: string, format: uri}
  /v1/ext_authz:
    post:
      operationId: forwardAuthorization
      summary: Judge an MCP request for Envoy's ext_authz filter
      description: Any path below this one is the same. A GET or DELETE with no body passes for any admitted caller.
      parameters:
        - $ref: "#/components/parameters/Chain"
        - $ref: "#/components/parameters/Task"
      requestBody:
        required: true
        description: The client's JSON-RPC message or batch, whole.
        content:
          application/json:
            schema: {type: [object, array]}
      responses:
        "200":
          description: The request may go on.
          headers:
            X-Envoy-Auth-Headers-To-Remove: {required: true, schema: {type: string}}
        "400": {$ref: "#/components/responses/RPCError"}
        "401": {$ref: "#/components/responses/RPCError"}
        "403": {$ref: "#/components/responses/RPCError"}
        "413": {$ref: "#/components/responses/RPCError"}
        "429": {$ref: "#/components/responses/RPCError"}
        "503": {$ref: "#/components/responses/RPCError"}
components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: A token from a configured issuer, a task token, a signed call or, for evaluations, an enforcement point's secret.
  parameters:
    Chain: {name: Ambit-Chain, in: header, description: "More agents, oldest first, separated by commas.", schema: {type: string}}
    Task: {name: Ambit-Task, in: header, description: A task token beside the person's own., schema: {type: string}}
    RequestID: {name: X-Request-ID, in: header, description: It is echoed in the response., schema: {type: string}}
  responses:
    Token:
      description: The token.
      content:
        application/json:
          schema:
            type: object
            required: [id, token, expires]
            additionalProperties: false
            properties:
              id: {type: string, description: "The task's id, which narrowing keeps."}
              token: {type: string, pattern: ^ambit_}
              expires: {type: string, format: date-time}
    Error:
      description: The request was not carried out.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            additionalProperties: false
            properties:
              error: {$ref: "#/components/schemas/Error"}
    RPCError:
      description: A JSON-RPC error for the client.
      content:
        application/json:
          schema:
            type: object
            required: [jsonrpc, error]
            properties:
              jsonrpc: {const: "2.0"}
              error:
                type: object
                required: [code, message]
                properties:
                  code: {type: integer}
                  message: {type: string}
                  data: {$ref: "#/components/schemas/Denial", required: [layer, code]}
  schemas:
    Block:
      type: object
      additionalProperties: false
      properties:
        agent: {type: string, minLength: 1, description: The agent that gets the token.}
        scope: {type: object, description: What the token may do. Its ttl is the token's life.}
        proof: {enum: [required, true, false], description: Whether the token works only through signed calls.}
    Evaluation:
      type: object
      properties:
        subject:
          type: object
          required: [type, id]
          properties:
            type: {enum: [identity, user]}
            id: {type: string}
            properties:
              type: object
              description: The person's claims and roles. They count only from an enforcement point.
              properties:
                roles: {type: array, items: {type: string}}
        action:
          type: object
          required: [name]
          properties:
            name: {type: string, description: The MCP method., examples: [tools/call]}
            properties: {$ref: "#/components/schemas/Arguments"}
        resource:
          type: object
          required: [type, id]
          properties:
            type: {enum: [tool, prompt, resource, mcp_server, task]}
            id: {type: string}
            properties: {$ref: "#/components/schemas/Arguments"}
        context:
          $ref: "#/components/schemas/Arguments"
          properties:
            agent: {type: string, description: "An OAuth client, or an agent."}
            chain: {type: array, items: {type: string}, description: "More agents, oldest first."}
            task: {type: string, description: "A task token, or a signed call."}
    Arguments:
      type: object
      properties:
        arguments: {type: object, description: The call's arguments. Give them in one place only.}
    Options:
      type: object
      properties:
        evaluations_semantic: {enum: [execute_all, deny_on_first_deny, permit_on_first_permit], default: execute_all}
        dry_run: {type: boolean, default: false, description: Spend nothing. Never run a call on such an answer.}
    Decision:
      type: object
      required: [decision]
      additionalProperties: false
      properties:
        decision: {type: boolean}
        context:
          $ref: "#/components/schemas/Denial"
          unevaluatedProperties: false
          properties:
            reason: {type: string, description: What to tell the model.}
            error: {$ref: "#/components/schemas/Error"}
    Denial:
      type: object
      properties:
        layer: {enum: [tool-gate, task-gate]}
        code: {type: string}
        id: {type: string, description: The id of the audit record.}
        agent: {type: string}
        argument: {type: string}
        approval: {type: string}
    Error:
      type: object
      required: [status, message]
      additionalProperties: false
      properties:
        status: {type: integer}
        message: {type: string}
        denial: {$ref: "#/components/schemas/Denial", required: [layer, code]}
