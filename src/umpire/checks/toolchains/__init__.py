"""One reader for each toolchain. `umpire.checks.registry` lists them."""
