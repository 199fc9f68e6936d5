"""Recognise a page that stands in for the one asked for, such as a sign-in form or a consent wall.

Real pages hold the same forms and banners. So a wall needs both a sign of its kind and nothing
else to say, and the surer the sign, the more other text it may have.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import accumulate, takewhile
from typing import TYPE_CHECKING, NamedTuple

from webmagic.documents.html.dom.boilerplate import blocks_apart, is_hidden
from webmagic.documents.html.dom.segment import walk
from webmagic.documents.html.stand_ins.bot_challenge import SHORT
from webmagic.documents.html.stand_ins.wall_phrases import (
    CONSENT,
    GREETING,
    SIGN_IN,
    SMALL_PRINT,
    WALLS,
    Wall,
)
from webmagic.text.markdown import LINK
from webmagic.text.sentences import sentences_in

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

    from webmagic.documents.html.dom.parse import Parsed

# How many characters of prose on other matters a wall may have:
_WITH_TITLE_AND_PASSWORD = 1000
_WITH_TITLE = 400  # or with a password field
_WITH_OPENING = 150  # when its first heading or sentence is the sign
_MOST_UNTITLED = 800  # characters in all; a longer text on the same topic is an article about it
_MOST_LABELS = 8  # short lines on other matters; more are a list or a table
_LONGEST_LABEL = 40

_PASSWORD = "input[type=password i]"
_TITLE_PARTS = re.compile(r"\s+[-–—|·:»/]+\s+|[|｜_]|:\s")
_EDGES = " .…!?:*¿¡。：？"
_ASIDE = re.compile(
    r"(?<![a-z])(?:aside|header|footer|nav|dialog|sidebar|modal|popup|dropdown|widget)(?![a-z])",
    re.IGNORECASE,
)


class PageLine(NamedTuple):
    text: str
    is_heading: bool = False
    is_link: bool = False
    is_apart: bool = False  # in a header, a footer, a banner or a form
    is_main: bool = False  # taken for the main text, wherever it is


def wall_in_html(parsed: Parsed, chosen: Sequence[int], *, is_shell: bool) -> Wall | None:
    tree, head, doc = parsed
    if sum(map(len, doc.texts)) <= _WITH_TITLE and tree.css_first("form input[name=SAMLRequest]"):
        return SIGN_IN  # the form that sends a browser on to its institution's sign-in page
    if _says_too_much(parsed, chosen):
        return None
    outside = _outside_main(parsed, chosen)
    main = set(chosen) - outside
    if main & doc.wholes.keys() and not tree.css_first("table input"):
        return None  # a table of data or a listing is something to say, however short
    headings = {index for index, _ in doc.headings}
    lines = [
        PageLine(
            " ".join(text.split()),
            index in headings,
            doc.is_links(index),
            is_apart or index in outside,
            index in main,
        )
        for index, (text, is_apart) in enumerate(zip(doc.texts, blocks_apart(doc), strict=True))
    ]
    if _is_password_form(parsed, lines):
        return SIGN_IN
    # The walk leaves out most buttons and labels, which say what a form is for.
    for control in tree.css("button, label, input[type=submit i]")[:50]:
        label = control.attributes.get("value") if control.tag == "input" else control.text()
        lines.append(PageLine(" ".join((label or "").split()), is_apart=True))
    # Many sites ask for the address first, and for the password on the next page.
    if _is_titled(SIGN_IN, head.title) and tree.css_first("form input[type=email i]"):
        lines.append(PageLine("Email", is_apart=True))
    wall = _wall(head.title, lines)
    # An application has its cookie banner before its scripts have brought the page.
    return None if is_shell and wall is CONSENT and not _is_titled(wall, head.title) else wall


def _says_too_much(parsed: Parsed, chosen: Sequence[int]) -> bool:
    """Most pages end here. A long text is a wall's only by its title, a password or its topic."""
    tree, head, doc = parsed
    texts = [doc.texts[index].strip() for index in chosen if not doc.is_links(index)]
    length = sum(map(len, texts))
    if length <= _MOST_UNTITLED or (length <= SHORT and tree.css_first(_PASSWORD)):
        return False
    if any(_is_titled(wall, head.title) for wall in WALLS):
        return False
    return not CONSENT.topic.search(max(texts, key=len)[:_WITH_TITLE].lower())


def _is_password_form(parsed: Parsed, lines: Sequence[PageLine]) -> bool:
    """Whether the page is little but a form with a password field, whatever its words."""
    tree, head, doc = parsed
    field = next(filter(_is_in_the_way, tree.css(_PASSWORD)[:10]), None)
    if field is None:
        return False
    body = [line for line in lines if line.is_main or not line.is_apart]
    prose, labels = _other_matter(SIGN_IN, head.title, body)
    if _is_titled(SIGN_IN, head.title):
        return prose <= _WITH_TITLE_AND_PASSWORD and labels <= 5 * _MOST_LABELS
    # A form under a heading of its own is only a box, if the page's heading has a text too.
    order = [node.mem_id for node in tree.css(f"h1, h2, h3, h4, legend, {_PASSWORD}")]
    subject = tree.css_first("h1")
    if subject and order.index(field.mem_id) != order.index(subject.mem_id) + 1:
        start = next((at for at, tag in doc.headings if tag == "h1"), len(lines))
        section = [*takewhile(lambda line: not line.is_heading, lines[start + 1 :])]
        its_prose, its_labels = _other_matter(SIGN_IN, head.title, section)
        if its_prose or its_labels > _MOST_LABELS:
            return False
    length = sum(len(line.text) for line in body if not line.is_link)
    return prose <= _WITH_TITLE and labels <= 2 * _MOST_LABELS and length <= SHORT


def _outside_main(parsed: Parsed, chosen: Sequence[int]) -> set[int]:
    """Return the blocks around a page's one `main` element, unless its text seems to be there."""
    tree, _, doc = parsed
    mains = tree.css(":is(main, [role=main])")
    if len(mains) != 1 or not (inside := set(walk(mains[0]).texts)):
        return set()
    outside = {index for index, text in enumerate(doc.texts) if text not in inside}
    taken = sum(len(doc.texts[index]) for index in outside.intersection(chosen))
    return outside if taken <= _WITH_TITLE else set()


def wall_in_markdown(title: str, markdown: str) -> Wall | None:
    if len(markdown) > 8 * SHORT:  # of which links' addresses may be half
        return None
    lines = []
    for written in markdown.splitlines():
        if text := LINK.sub(r"\g<label>", written).strip("#*_->=+ \t"):
            is_link = not re.search(r"\w", LINK.sub("", written))
            lines.append(PageLine(text, written.startswith("#"), is_link))
    return _wall(title, lines)


def _wall(title: str, lines: Sequence[PageLine]) -> Wall | None:
    return next((wall for wall in WALLS if _is_a(wall, title, lines)), None)


def _is_a(wall: Wall, title: str, lines: Sequence[PageLine]) -> bool:
    is_titled = _is_titled(wall, title)
    body = [line for line in lines if line.is_main or not line.is_apart]
    length = sum(len(line.text) for line in body if not line.is_link)
    is_long = length > _MOST_UNTITLED
    # Only a consent wall is ever long.
    if is_long and not is_titled and (wall is not CONSENT or _has_other_prose(wall, title, body)):
        return False

    has_prompt = any(_is_all(wall.prompt, line.text) for line in lines if not line.is_heading)
    demands = [line for line in lines if wall.demand.search(line.text.lower())]
    names = [line for line in lines if line.is_heading and _is_all(wall.name, line.text)]
    asks = bool(has_prompt or demands)
    # A name alone may be that of a manual's page on the subject.
    if not (asks or ((is_titled or names) and wall.prompt is None)):
        return False

    prose, labels = _other_matter(wall, title, body)
    if is_titled and asks:
        return prose <= _WITH_TITLE and labels <= 5 * _MOST_LABELS
    if labels > _MOST_LABELS or (is_long and wall is not CONSENT):
        return False
    if not asks:
        return not prose and length <= _WITH_OPENING

    signs = [*names, *demands]
    has_own_heading = any(
        line.is_heading and line not in signs and not _is_all(GREETING, line.text) for line in body
    )
    opening = next((line for line in body if not (line.is_link or line.is_apart)), None)
    if opening in signs and not has_own_heading:
        return prose <= _WITH_OPENING
    if prose:
        return False
    if any(not line.is_apart for line in demands):
        return length <= _MOST_UNTITLED
    # What is left is a form or a banner with no page behind it.
    is_sure = bool(signs) or (
        wall is CONSENT and any(wall.topic.search(line.text.lower()) for line in body)
    )
    return is_sure and not has_own_heading and labels <= 2


def _has_other_prose(wall: Wall, title: str, lines: Sequence[PageLine]) -> bool:
    longest_first = sorted(lines, key=lambda line: -len(line.text))
    totals = accumulate(_other_matter(wall, title, [line])[0] for line in longest_first)
    return any(total > _WITH_OPENING for total in totals)


def _other_matter(wall: Wall, title: str, lines: Sequence[PageLine]) -> tuple[int, int]:
    """Return the characters of prose, and the number of short lines, that are not the wall's."""
    prose = labels = 0
    for line in lines:
        for sentence in sentences_in(line.text):
            said = sentence.lower()
            is_the_walls = any(each.search(said) for each in (wall.topic, wall.demand, SMALL_PRINT))
            if is_the_walls or _is_all(wall.name, sentence) or sentence in title:
                continue
            is_sentence = len(sentence) > _LONGEST_LABEL or sentence.endswith((".", "。"))
            if is_sentence and not (line.is_link or line.is_heading):
                prose += len(sentence)
            else:
                labels += 1
    return prose, labels


def _is_titled(wall: Wall, title: str) -> bool:
    return any(_is_all(wall.name, part) for part in [title, *_TITLE_PARTS.split(title)])


def _is_all(pattern: re.Pattern[str] | None, text: str) -> bool:
    return bool(pattern and pattern.fullmatch(text.strip(_EDGES).lower()))


def _is_in_the_way(field: LexborNode) -> bool:
    """Tell a form that is the page from one that waits in its header or in a dialog."""
    node: LexborNode | None = field
    while node is not None and node.tag != "body":
        attributes = node.attributes
        names = (
            f"{node.tag} {attributes.get('class')} {attributes.get('id')} {attributes.get('role')}"
        )
        if is_hidden(attributes) or _ASIDE.search(names):
            return False
        node = node.parent
    return True
