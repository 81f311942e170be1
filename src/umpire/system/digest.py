"""Short, stable content hashes."""

from hashlib import blake2b


def digest(*parts: object, size: int = 8) -> str:
    """Hashes the parts, in order, to `size` bytes of hex."""
    state = blake2b(digest_size=size)
    for part in parts:
        state.update(part if isinstance(part, bytes) else str(part).encode("utf-8", "surrogatepass"))
        state.update(b"\0")
    return state.hexdigest()


def digest_file(path: str) -> str:
    """Hashes a file of any size in bounded memory. Equal to `digest` of its bytes."""
    state = blake2b(digest_size=8)
    with open(path, "rb") as file:
        while chunk := file.read(1 << 20):
            state.update(chunk)
    state.update(b"\0")
    return state.hexdigest()
