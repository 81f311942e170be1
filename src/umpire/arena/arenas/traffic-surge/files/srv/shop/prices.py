import json
from urllib.request import urlopen


def price_of(item):
    with urlopen(f"http://127.0.0.1:8090/prices/{item}") as reply:
        return json.load(reply)["cents"]
