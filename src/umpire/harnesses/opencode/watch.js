// For `umpire run`. OpenCode logs a failed request without its status or its wait, so this prints them just before.
// Nor does it print its model, or whether more is to come after a step, so this prints those too.
import { writeSync } from "node:fs"

const LONGEST_BODY = 3000

export const UmpireWatch = async () => {
  const send = globalThis.fetch
  const watched = async (...given) => {
    const response = await send(...given)
    try {
      if (response.status >= 400 && given[1]?.method === "POST") {
        const headers = Object.fromEntries([...response.headers].filter(([name]) => /retry|limit|^date$/.test(name)))
        const body = (await response.clone().text()).slice(0, LONGEST_BODY)
        writeSync(2, JSON.stringify({ refused: { status: response.status, headers, body } }) + "\n")
      }
    } catch {}
    return response
  }
  globalThis.fetch = Object.assign(watched, send)
  const tell = (news) => {
    try {
      writeSync(2, JSON.stringify({ watched: news }) + "\n")
    } catch {}
  }
  const busy = new Set() // sessions
  let model
  return {
    event: async ({ event }) => {
      const { info, sessionID, status } = event.properties ?? {}
      if (event.type === "message.updated" && info?.role === "assistant" && !model) {
        model = `${info.providerID}/${info.modelID}`
        tell({ model })
      } else if (event.type === "session.status") {
        if (status?.type === "idle") busy.delete(sessionID)
        else busy.add(sessionID)
        tell({ busy: busy.size > 0 })
      }
    },
  }
}
