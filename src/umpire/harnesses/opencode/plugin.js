// Umpire's guard for OpenCode, format 1. `umpire init` writes this file, and `umpire uninstall` removes it.
import { spawn } from "node:child_process"

const COMMAND = "HOOK_COMMAND"
const TIMEOUT_MS = 30_000
const TOOLS = new Set(["bash", "edit", "write", "apply_patch"])

// Never rejects: OpenCode blocks a call whose hook throws.
const ask = (event) =>
  new Promise((resolve, reject) => {
    const child = spawn("sh", ["-c", COMMAND], { stdio: ["pipe", "pipe", "ignore"] })
    const timer = setTimeout(() => reject(child.kill()), TIMEOUT_MS)
    const chunks = []
    child.on("error", reject).on("close", () => {
      clearTimeout(timer)
      resolve(Buffer.concat(chunks).toString())
    })
    child.stdout.on("data", (chunk) => chunks.push(chunk))
    child.stdin.on("error", () => {}).end(JSON.stringify(event))
  })
    .then((reply) => JSON.parse(reply) ?? {})
    .catch(() => ({}))

export const Umpire = async ({ directory }) => {
  const briefings = new Map() // asked for once, so that the system prompt stays the same until a compaction
  const roots = new Map() // for each subagent's session, the one that a person started
  const about = (name, session) => ({
    hook_event_name: name,
    cwd: directory,
    session_id: roots.get(session) ?? session,
    agent_id: roots.has(session) ? session : undefined,
  })
  const call = (name, { sessionID, tool, callID }, args) => ({
    ...about(name, sessionID),
    tool_name: tool,
    tool_use_id: callID,
    tool_input: args,
  })
  return {
    event: async ({ event }) => {
      const { id, parentID } = (event.type === "session.created" && event.properties?.info) || {}
      if (parentID) roots.set(id, roots.get(parentID) ?? parentID)
      if (event.type === "session.compacted") briefings.delete(event.properties?.sessionID)
    },
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      if (!sessionID) return
      if (!briefings.has(sessionID)) briefings.set(sessionID, ask(about("SessionStart", sessionID)))
      const { additionalContext } = await briefings.get(sessionID)
      if (additionalContext) output.system?.push(additionalContext)
    },
    "tool.execute.before": async (input, output) => {
      if (!TOOLS.has(input.tool)) return
      const reply = await ask(call("PreToolUse", input, output.args))
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason)
    },
    "tool.execute.after": async (input, output) => {
      if (!TOOLS.has(input.tool) || !output) return
      const { additionalContext } = await ask({ ...call("PostToolUse", input, input.args), tool_response: output })
      if (additionalContext) output.output += `\n\n${additionalContext}`
    },
  }
}
