"""The `umpire` command. The hook and the help start without the command line's libraries."""

import gc
import os
import sys

_OBJECTS_PER_COLLECTION = 50_000  # at Python's 700, a command spends a tenth of its start looking for garbage
_INTERRUPTED = 130


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":  # paths and arguments with accents could not be read
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    words = sys.argv[1:]
    if len(words) == 2 and words[0] == "hook" and not words[1].startswith("-"):
        from umpire import hook

        hook.alone(words[1])
    elif words in (["--help"], ["-h"], ["help"]):
        from umpire.cli import menu

        menu.show_help()
    else:
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        try:
            from umpire.cli import app

            app.main()
        except KeyboardInterrupt:  # while its code was loading
            sys.exit(_INTERRUPTED)


if __name__ == "__main__":
    main()
