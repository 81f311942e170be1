"""Whether `umpire run` grades scripted changes to real projects rightly. `__main__.py` says how to run it."""
