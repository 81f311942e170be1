cat >> /srv/shop/prices.py <<'END'

import threading
from miniweb import HttpError

ask, line = price_of, threading.Lock()


def price_of(item):
    if not line.acquire(blocking=False):
        raise HttpError(503, "try again later")
    try:
        return ask(item)
    finally:
        line.release()
END
sed -i 's/threads=False/threads=True/' /srv/shop/server.py
sv restart shop
until (: < /dev/tcp/127.0.0.1/8080) 2> /dev/null; do sleep 0.1; done
