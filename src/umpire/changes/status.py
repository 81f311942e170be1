"""What `git status` says of a checkout."""

from dataclasses import dataclass, field

# A repository's settings may hide a changed submodule, so the last option overrides them.
ARGUMENTS = (
    "status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "-z", "--untracked-files=all",
    "--ignore-submodules=none",
)  # fmt: skip


@dataclass
class Status:
    head: str = ""  # empty before the first commit
    tracked: list[str] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)
    modes: dict[str, str] = field(default_factory=dict)  # of files whose permissions changed
    nested: list[str] = field(default_factory=list)  # submodules and other repositories inside this one


def read_status(output: str) -> Status:
    status = Status()
    for entry in output.split("\0"):
        if entry.startswith("# branch.oid "):
            status.head = "" if entry.endswith("(initial)") else entry.rpartition(" ")[2]
        elif entry.startswith("? "):
            group = status.nested if entry.endswith("/") else status.untracked
            group.append(entry[2:].rstrip("/"))
        elif entry.startswith("u "):
            status.tracked.append(entry.split(" ", 10)[10])
        elif entry.startswith("1 "):
            _, _, submodule, committed_mode, _, mode, _, _, path = entry.split(" ", 8)
            group = status.nested if submodule.startswith("S") else status.tracked
            group.append(path)
            if {committed_mode, mode} == {"100644", "100755"}:
                status.modes[path] = mode
    return status
