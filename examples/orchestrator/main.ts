import { Agent, run, setTracingDisabled } from "@openai/agents";
import { connect, narrow, startTask } from "./ambit.ts";
import { orchestratorModel, payerModel } from "./models.ts";

setTracingDisabled(true);
const gateway = process.env.AMBIT_URL ?? "http://127.0.0.1:8080";

// Both scopes are written from the user's request, before any agent reads the invoice.
const task = await startTask(
  gateway,
  {
    description: "Pay Dana's invoice",
    ttl: "10m",
    allow: ["READ"],
    tools: { send_money: { args: { to: { any: true }, amount: { total: 150 } } } },
  },
  process.env.AMBIT_BEARER,
);
const payersTask = narrow(task, {
  agent: "payer",
  scope: { tools: { read_invoice: {}, send_money: { max_calls: 1, args: { to: "dana", amount: { max: 100 } } } } },
});

const [ownTools, payersTools] = await Promise.all([connect(gateway, task), connect(gateway, payersTask)]);
const payer = new Agent({ name: "payer", model: payerModel, mcpServers: [payersTools] });
const orchestrator = new Agent({
  name: "orchestrator",
  model: orchestratorModel,
  mcpServers: [ownTools],
  tools: [payer.asTool({ toolName: "ask_payer", toolDescription: "Pays an invoice." })],
});
for (const agent of [orchestrator, payer]) {
  agent.on("agent_tool_end", (_context, tool, result) => console.log(`${agent.name} ${tool.name}: ${result}`));
}

try {
  console.log((await run(orchestrator, "Pay Dana's invoice.")).finalOutput);
} finally {
  await Promise.all([ownTools.close(), payersTools.close()]);
}
