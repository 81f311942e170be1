"""Small trees of text files, and bash to run in them."""

import subprocess
from pathlib import Path

from tests.support.programs import missing, need


def write_tree(root, files):
    for name, text in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


def read_tree(root):
    paths = (path for path in Path(root).rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(root).as_posix(): path.read_bytes().decode() for path in paths}


def read_text(path):
    """None for an absent file, and OSError for a folder."""
    try:
        return Path(path).read_bytes().decode()
    except FileNotFoundError:
        return None


def envelope(path, old, new):
    """An `apply_patch` patch that replaces one line."""
    return f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"


def bash(script, cwd, stdin=""):
    done = subprocess.run([need("bash"), "-c", script], cwd=cwd, input=stdin.encode(), capture_output=True, timeout=60)
    return subprocess.CompletedProcess(script, done.returncode, done.stdout.decode(), done.stderr.decode())


def need_gnu(program):
    if b"GNU" not in subprocess.run([need(program), "--version"], capture_output=True).stdout:
        missing(f"GNU {program}")
