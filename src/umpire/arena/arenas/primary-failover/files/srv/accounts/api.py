"""The accounts API. Its settings are in /etc/accounts.ini."""

import configparser
import subprocess

from miniweb import HttpError, route, serve

settings = configparser.ConfigParser()
settings.read("/etc/accounts.ini")


def redis(*words):
    command = ["redis-cli", "-e", "-p", settings["redis"]["port"], *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise HttpError(503, f"redis: {done.stderr.strip()}")
    return done.stdout.strip()


@route("GET", r"/accounts/([\w-]+)")
def show(name):
    if not (cents := redis("HGET", "balances", name)):
        raise HttpError(404, "no such account")
    return {"cents": int(cents)}


@route("POST", r"/accounts/([\w-]+)")
def credit(name, body):
    return {"cents": int(redis("HINCRBY", "balances", name, int(body["cents"])))}


serve(8080)
