"""The tools of JavaScript and TypeScript."""
