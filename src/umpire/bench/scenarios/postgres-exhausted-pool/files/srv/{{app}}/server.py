import configparser
import logging
import threading
import time

from minipg import Connection, DatabaseError
from miniweb import route, serve

config = configparser.ConfigParser()
config.read("/etc/{{app}}.ini")
settings, pool, lock = config["database"], [], threading.Lock()


def is_alive(connection):
    try:
        return bool(connection.query("SELECT 1"))
    except (DatabaseError, OSError):
        connection.close()
        return False


def fill_pool():
    """Connections are opened ahead of need, so that the page loads quickly."""
    pool[:] = filter(is_alive, pool)
    try:
        while len(pool) < settings.getint("pool_size"):
            pool.append(Connection(settings["name"], settings["user"], "{{app}}"))
    except (DatabaseError, OSError) as error:
        logging.debug("the pool is not full yet: %s", error)


def keep_warm():
    while True:
        with lock:
            fill_pool()
        time.sleep(2)


@route("GET", "/sales")
def sales():
    with lock:
        fill_pool()
        return {"checkouts": int(pool[0].query("SELECT count(*) FROM checkouts")[0][0])}


threading.Thread(target=keep_warm, daemon=True).start()
serve(config["server"]["port"])
