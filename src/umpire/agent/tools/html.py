"""A web page's text, with its headings, lists, links and code, in the manner of Markdown."""

from __future__ import annotations

import re
from contextlib import suppress
from html.parser import HTMLParser
from urllib.parse import urljoin

_UNSEEN = {"script", "style", "noscript", "template", "svg"}
_BLOCKS = set("p div section article header footer nav main table ul ol dl blockquote title h1 h2 h3 h4 h5 h6".split())
_OPENERS = {"br": "\n", "tr": "\n", "dt": "\n", "dd": "\n", "td": " | ", "th": " | ", "li": "\n- ", "pre": "\n```\n"}
_OPENERS |= {f"h{level}": f"\n\n{'#' * level} " for level in range(1, 7)}


def html_to_text(html: str, url: str) -> str:
    parser = _Parser(url)
    with suppress(AssertionError):  # its answer to a declaration that it does not know
        parser.feed(html)
        parser.close()
    lines = "\n".join(line.rstrip() for line in "".join(parser.pieces).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", lines).strip()


class _Parser(HTMLParser):
    def __init__(self, url: str) -> None:
        super().__init__()
        self.pieces = ["\n"]
        self._url, self._link, self._unseen, self._verbatim = url, "", 0, 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _UNSEEN:
            self._unseen += 1
        if tag == "pre":
            self._verbatim += 1
        target = dict(attrs).get("href") or "#"
        if tag == "a" and not target.startswith(("#", "javascript:")) and not self._verbatim:
            with suppress(ValueError):
                self._link = urljoin(self._url, target)
                self._add("[")
        if tag in _OPENERS:
            self._add(_OPENERS[tag])
        elif tag in _BLOCKS:
            self._add("\n\n")

    def handle_endtag(self, tag: str) -> None:
        if tag in _UNSEEN and self._unseen:
            self._unseen -= 1
        if tag == "a" and self._link:
            self._add(f"]({self._link})")
            self._link = ""
        elif tag == "pre" and self._verbatim:
            self._verbatim -= 1
            self._add("\n```\n")
        if tag in _BLOCKS:
            self._add("\n\n")

    def handle_data(self, data: str) -> None:
        if not self._verbatim:
            data = re.sub(r"\s+", " ", data)
            data = data.lstrip() if self.pieces[-1][-1].isspace() else data
        self._add(data)

    def _add(self, text: str) -> None:
        if text and not self._unseen:
            self.pieces.append(text)
