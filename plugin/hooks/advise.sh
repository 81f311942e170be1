#!/bin/sh
# Says, once, how to install Umpire if it is missing. The plugin's other hooks do nothing without it.

if [ -x "${UMPIRE_HOME:-$HOME/.local/share/umpire}/hook" ] || command -v umpire > /dev/null; then
    exit 0
fi
if [ -n "${CLAUDE_PLUGIN_DATA:-}" ]; then
    [ -e "$CLAUDE_PLUGIN_DATA/advised" ] && exit 0
    { mkdir -p "$CLAUDE_PLUGIN_DATA" && touch "$CLAUDE_PLUGIN_DATA/advised"; } 2> /dev/null
fi
printf '{"systemMessage": "%s %s %s"}\n' \
    "Umpire is not installed, so its plugin guards nothing yet." \
    "In a clone of the repository that this plugin came from, run 'uv tool install .' or 'pipx install .'." \
    "Without a clone, give either of them git+URL, with that repository's URL."
