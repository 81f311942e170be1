// For `umpire run`. OpenCode logs a failed request without its status or its wait, so this prints them just before.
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
  return {}
}
