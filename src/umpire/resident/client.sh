#!/bin/sh
# Written by `umpire init`, format 2. Run that again if Umpire or its Python moves.
# It hands the call to Umpire's resident process. Failing that, it starts Python.

cold() { exec @PYTHON@ "$@"; }

umpire_folder=${0%/*}/resident
umpire_call=$umpire_folder/calls/$$

# The resident is alive, and sees the same files, processes and network as this shell.
is_reachable() {
    [ -O "$umpire_folder" ] && [ "$umpire_folder/process/fd/9" -ef "$umpire_folder/requests" ] || return
    for umpire_view in root ns/mnt ns/pid ns/net ns/user; do
        [ "$umpire_folder/process/$umpire_view" -ef "/proc/$$/$umpire_view" ] || return
    done
}

is_reachable && [ ! -e "$umpire_call.event" ] && [ ! -e "$umpire_call.reply" ] || cold "$1"
command exec 4<>"$umpire_call.event" 5<>"$umpire_call.reply" || cold "$1"
trap '' XFSZ

# The resident ends `cat` if the input never ends. A FIFO that is opened with <> does not wait for a reader.
[ -p "$umpire_folder/arrivals" ] && echo "$$" 1<>"$umpire_folder/arrivals"
umpire_event=$(LC_ALL=C exec @CAT@) || { [ $? -gt 128 ] && exit 0; cold "$1" 4>&- 5>&-; }

# A worker writes the reply and then ends the timer.
if printf %s "$umpire_event" >&4 && [ -p "$umpire_folder/requests" ]; then
    LC_ALL=C @SLEEP@ 0.4 >/dev/null &
    printf '%-63.63s\n' "$$ $! $1" 1<>"$umpire_folder/requests"
    wait "$!" 2>/dev/null
    if IFS= read -r umpire_reply <&5 && [ "$umpire_reply" != declined ]; then
        printf %s "$umpire_reply"
        exit 0
    fi
fi
printf %s "$umpire_event" | cold "$1" "$$"
