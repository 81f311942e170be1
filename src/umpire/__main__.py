"""The `umpire` command."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and len(sys.argv) == 3 and not sys.argv[2].startswith("-"):
        from umpire import hook

        hook.main(sys.argv[2])
    else:
        from umpire.cli.app import main as run_command

        run_command()


if __name__ == "__main__":
    main()
