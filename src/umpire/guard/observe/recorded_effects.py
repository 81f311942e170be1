"""What a recorded edit or command did to the files, as far as its words tell."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass

from umpire.changes.commands.shell_writes import play
from umpire.changes.excerpts import Partial, has_gaps
from umpire.changes.patches.common import Misfit
from umpire.changes.recollection import Recollection, Version
from umpire.changes.roles import is_code
from umpire.changes.source import UNKNOWN, Opaque
from umpire.guard.calls import Call
from umpire.guard.edits import Edit
from umpire.shell import Command
from umpire.shell.options import Options, git_subcommand

_MAX_PASSAGES = 200  # that one edit may quote
_GIT_LEAVES_FILES = frozenset("add push fetch tag config notes gc worktree".split())
_GH_CHANGES_FILES = frozenset(("checkout", "merge", "sync", "download", "clone"))
_REWRITERS = frozenset("sed gsed perl mv cp tee truncate patch".split())
_INTERPRETERS = frozenset("python node ruby bun".split())
_WRITES = re.compile(r"write_text|writeFile|\.write\(")
_QUOTED_PATH = re.compile(r"""['"]([\w./@-]+\.\w+)['"]""")
_EDITS_IN_PLACE = re.compile(r"\b(?:g?sed|perl) (?:-\w+ )*-\w*i|^(?:patch|mv|git (?:apply|mv|rm|cherry-pick|revert)) ")
_FIXES = frozenset("--fix --write --apply --update -u --updateSnapshot --autocorrect".split())


@dataclass(frozen=True)
class Effects:
    """Acts on one project's files, for a call that ran in `cwd`."""

    files: Recollection
    cwd: str

    def name(self, path: str) -> str | None:
        """A path from the project's root; None if it lies outside."""
        whole = os.path.normpath(os.path.join(self.cwd, portable(path)))
        prefix = os.path.join(self.files.root, "")
        return whole.removeprefix(prefix) if whole.startswith(prefix) else None

    def of_edit(self, edit: Edit) -> dict[str, Version] | None:
        """Each file's version afterwards, by the path that the edit gives. None if that cannot be worked out."""
        asked: list[str] = []

        def read(path: str) -> str | None:
            asked.append(path)
            return self._text_to_edit(path, creates=edit.stand_in is not None and not edit.stand_in.old)

        for _ in range(_MAX_PASSAGES):
            try:
                texts = edit.apply(read)
            except Misfit as misfit:
                if not self._reveal(misfit.path or asked[-1], misfit.wanted):
                    break
            except (ValueError, OSError):
                break
            else:
                return {path: self._version(text, [path, *asked]) for path, text in texts.items()}
        return dict.fromkeys(asked, UNKNOWN) or None

    def of_call(self, call: Call) -> tuple[dict[str, Version], list[Command]]:
        """The files that a call is known to write, and the commands whose effects are not among those."""
        texts, rest = play(call.commands, self.known_text)
        versions = {path: self._version(text, [path, *texts]) for path, text in texts.items()}
        return versions, [command for command in rest if command in call.writers]

    def write(self, versions: dict[str, Version]) -> list[str]:
        """Returns the names of those that are in the project."""
        inside = {name: version for path, version in versions.items() if (name := self.name(path))}
        for name, version in inside.items():
            self.files.write(name, version)
        return list(inside)

    def run(self, call: Call, *, succeeded: bool) -> list[str]:
        """Returns the files that it is known to have written."""
        versions, unexplained = self.of_call(call)
        written = self.write(versions)
        reaches_unseen_text = any(isinstance(version, Partial) for version in versions.values())
        fixes = any(_FIXES.intersection(check.argv) for check in call.checks)
        if not call.commands or reaches_unseen_text or fixes:
            self.files.lose_track()
        for command in unexplained:
            follow = _FOLLOWED.get(command.program)
            is_sure = succeeded or "stash" in command.argv[:2]  # a failure is some other command's
            if not (is_sure and follow and not command.conditional and follow(self, command)):
                self._forget_what_it_names(command)
        return written

    def known_text(self, path: str) -> str | None:
        """Raises OSError for a file that has not been seen."""
        name = self.name(path)
        version = self.files.version(name) if name else UNKNOWN
        if isinstance(version, Opaque):
            raise OSError(f"the transcript does not show {path}")
        return version.text if isinstance(version, Partial) else version

    def _text_to_edit(self, path: str, *, creates: bool) -> str | None:
        name = self.name(path)
        if name and isinstance(self.files.version(name), Opaque):
            self.files.see(name, None if creates else Partial())
        return self.known_text(path)

    def _reveal(self, path: str, passage: str) -> bool:
        """The harness found this passage in the file, so it is there."""
        name = self.name(path)
        if not name:
            return False
        version = self.files.version(name)
        if not isinstance(version, Partial) or passage in version.text:  # what was known of it is wrong
            version = version if isinstance(version, Partial) else Partial()
            self.files.see(name, version)
            self.files.lose_track()
        version.reveal(passage)
        return True

    def _version(self, text: str | None, sources: list[str]) -> Version:
        """A text with gaps is a version of the first of the files that it may come from."""
        if text is None or not has_gaps(text):
            return text
        versions = (self.files.version(name) for name in map(self.name, sources) if name)
        return next((version.edited(text) for version in versions if isinstance(version, Partial)), UNKNOWN)

    def _forget_what_it_names(self, command: Command) -> None:
        words = [redirect.target for redirect in command.outputs()]
        script = " ".join([*command.argv, command.input() or ""])
        is_writing_script = command.program in _INTERPRETERS and _WRITES.search(script)
        if is_writing_script:
            words += _QUOTED_PATH.findall(script)
        if command.program in _REWRITERS:
            words += command.argv[1:]
        names = [name for name in self._names(command, words) if self.files.knows(name) or is_code(name)]
        self.files.lose_track(of_an_edit=bool(is_writing_script or _EDITS_IN_PLACE.search(script)))
        for name in names:
            self.files.write(name, UNKNOWN)

    def _names(self, command: Command, words: list[str]) -> list[str]:
        paths = (path for path in map(command.path, words) if path)
        return [name for name in map(self.name, paths) if name]

    def _remove(self, command: Command) -> bool:
        words = Options(command.argv[1:]).operands
        names = self._names(command, words)
        for name in filter(self.files.knows, names):
            self.files.write(name, None)
        return all(map(command.path, words)) and all(map(self.files.knows, names))

    def _git(self, command: Command) -> bool:
        inner = git_subcommand(command)
        options = Options(inner.argv[1:], "-m --message -b -B -c -C")
        operands = options.operands
        match inner.program:
            case "commit":
                self.files.commit()
            case "stash" if operands in ([], ["push"]) and not options.has("-k --keep-index -p --patch --staged"):
                self.files.stash(untracked=options.has("-u --include-untracked"))
            case "stash" if operands in (["pop"], ["apply"]):
                self.files.unstash(keep=operands == ["apply"])
            case "reset" if options.has("--hard") and operands in ([], ["HEAD"]):
                self.files.restore(self.files.listing())
            case "checkout" | "switch" if options.has("-b -B -c -C"):
                return not operands
            case "restore" if options.has("-S --staged") and not options.has("-W --worktree"):
                pass
            case "checkout" | "restore" if not options.has("-s --source -p --patch --ours --theirs"):
                return self._restore(inner, [word for word in operands if word != "HEAD"])
            case _:
                return inner.program in _GIT_LEAVES_FILES or inner.argv[:2] == ["stash", "drop"]
        return True

    def _restore(self, command: Command, words: list[str]) -> bool:
        """False if a word is no known file or folder, and so may be a branch or a commit."""
        restored = []
        for path in map(command.path, words):
            folder = os.path.join(path or "\0", "")
            held = [name for name in self.files.listing() if f"{self.files.root}/{name}/".startswith(folder)]
            if not held:
                return False
            restored += held
        self.files.restore(restored)
        return True

    def _gh(self, command: Command) -> bool:
        return _GH_CHANGES_FILES.isdisjoint(command.argv[1:3]) and not command.outputs()


_FOLLOWED: dict[str, Callable[[Effects, Command], bool]] = {
    "git": Effects._git,
    "gh": Effects._gh,
    "rm": Effects._remove,
}


def portable(path: str) -> str:
    """A Windows path as an absolute one with forward slashes."""
    return "/" + path.replace("\\", "/") if re.match(r"[A-Za-z]:[\\/]", path) else path
