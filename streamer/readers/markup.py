"""Plain text from entities and from HTML."""

import re
from html import unescape

_ENTITY = re.compile(r"&#?\w{1,32};")
_BREAK = re.compile(r"<br\b[^<>]*>|</li>", re.IGNORECASE)
_PARAGRAPH_END = re.compile(r"</(?:p|div|blockquote|pre|h[1-6]|ul|ol)>", re.IGNORECASE)
_SIGN_OF_HTML = re.compile(r"<br ?/?>|</(?:p|a|b|i|span|div)>", re.IGNORECASE)
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")


def decode_entities(text: str) -> str:
    """Only whole entities: `html.unescape` alone would find one in a link's ?a=1&copy=2."""
    return _ENTITY.sub(lambda entity: unescape(entity[0]), text) if "&" in text else text


def html_to_text(html: str) -> str:
    """Inline tags leave no space, as one link may be split over several spans."""
    inside = html.removeprefix("<p>").removesuffix("</p>")
    if "<" in inside:
        inside = _TAG.sub("", _PARAGRAPH_END.sub("\n\n", _BREAK.sub("\n", inside)))
    return decode_entities(inside).strip()


def without_html(text: str) -> str:
    """For exports in which some texts are HTML, and others plain, with a < that opens no tag."""
    return html_to_text(text) if "<" in text and _SIGN_OF_HTML.search(text) else decode_entities(text)
