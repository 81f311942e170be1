/usr/bin/python3 - <<'END'
from pathlib import Path

worker = Path("/srv/{{app}}/worker.py")
guarded = """\
        try:
            handle(job)
        except (ArithmeticError, LookupError, TypeError, ValueError):
            logging.exception("cannot book %s", job)
            redis("RPUSH", "{{app}}:{{dead}}", job)
"""
worker.write_text(worker.read_text().replace("        handle(job)\n", guarded))
END
sv restart {{app}}-worker
