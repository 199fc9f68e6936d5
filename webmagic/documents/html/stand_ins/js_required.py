"""Recognise a page whose text is left to its scripts, and find that text if it is only hidden."""

from __future__ import annotations

import re
from itertools import accumulate

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmagic.documents.html.dom.boilerplate import LOOKS, blocks_apart, is_hidden
from webmagic.documents.html.dom.document import SegmentedPage
from webmagic.documents.html.dom.parse import Parsed
from webmagic.documents.html.dom.segment import walk
from webmagic.documents.html.stand_ins.bot_challenge import SHORT

_WANTS_SCRIPT = re.compile(
    r"""(?:enable|turn\ on|activate|requires?|needs?|without|active[rz]|activa|habilit\w+
          |ativ[ae]r?|abilita\w*|attiva\w*|aktivieren|benötigt|nécessite|requiere|włącz)
        \ (?:\w+\ )?javascript
      | javascript\ (?:\w+\ ){0,3}(?:required|disabled|enabled|not\ available|aktivier|deaktiviert)
      | (?:启用|开启|включите)\ ?javascript | javascript\ ?を有効""",
    re.IGNORECASE | re.VERBOSE,
)
_SCRIPT = re.compile("<(?:no)?script", re.IGNORECASE)
_LOADING = re.compile(  # "Loading results…", but not "Loading bay rules"
    r"(?:loading|wird geladen|lädt|chargement|cargando|carregando|caricamento|laden|ładowanie"
    r"|загрузка|加载中|正在加载|読み込み中|로딩 중)(?:\b[\w ,]{0,20}[.…]+)?"
    r"|(?:please wait|bitte warten|veuillez patienter|redirecting)\b[\w ]{0,20}[.…]*",
    re.IGNORECASE,
)
_MAINS = ":is(main, [role=main])"
# Where React, Vue, Next, Nuxt, Gatsby and Angular put a page.
_APPS = ":is(#root, #app, #__next, #__nuxt, #___gatsby, app-root)"
# An empty element that a page with none of those may leave for its scripts to fill.
_SLOTS = "body > :is(div, section):empty, :is(div, section)[id], [ng-view], [ui-view], router-view"
_SLOT_NAME = re.compile(r"app|root|mount|content|main|view|page|react|vue|ember", re.IGNORECASE)
_LEGAL = re.compile(r"^(?:©|copyright\b|\(c\))|all rights reserved", re.IGNORECASE)
_MOST_MENU_LINKS = 12  # blocks; a page with more is an index, and they are its text
_LONGEST_TAGLINE, _LONGEST_PLEA = 60, 300  # characters
_MOST_TRIES = 8  # each walks a part of the page again
# Hidden text under either of these is an error message or a dialog, waiting for its turn.
_LEAST_CHARACTERS, _LEAST_BLOCKS = 500, 3


def is_shell(parsed: Parsed, chosen: list[int], html: str) -> bool:
    """Whether the page says nothing, or has only a site's boilerplate around an empty middle."""
    tree, head, doc = parsed
    if not doc.texts:
        return True
    if _is_long(doc, chosen):
        return False
    if _only_pleads(doc, head.title) and _SCRIPT.search(html):
        return True
    if not (mounts := _mounts(tree)):
        return _SCRIPT.search(html) is not None and _awaits_content(parsed, chosen)
    is_hollow = len(mounts) <= _MOST_TRIES and all(map(_is_vacant, mounts))
    return is_hollow and not says_something(doc, chosen)


def is_shell_text(text: str) -> bool:
    """Whether a hosted reader's text only asks for JavaScript, or for patience."""
    lines = [line.strip("#*_ ") for line in text.splitlines() if line.strip()]
    return len(text) < _LONGEST_PLEA and not _statements(lines)


def _awaits_content(parsed: Parsed, chosen: list[int]) -> bool:
    """For a page with no mount: whether it has only a site's frame, around a gap or a plea."""
    tree, head, doc = parsed
    apart = blocks_apart(doc)
    # A wrapper may merely be called "has-sidebar", so what reads as the main text counts anywhere.
    long_enough = (index for index in chosen if len(doc.texts[index]) > _LONGEST_TAGLINE)
    inside = {index for index, is_apart in enumerate(apart) if not is_apart}
    if sum(len(doc.texts[index]) for index in long_enough if index not in inside) > _LONGEST_PLEA:
        return False
    said = [
        index
        for index in inside
        if _statements([doc.texts[index]]) and not _LEGAL.search(doc.texts[index].strip())
    ]
    if len(_statements(doc.texts)) < len(doc.texts):  # it says itself that there is more to come
        menu = [
            index for index in said if doc.is_links(index) or doc.texts[index].strip() in head.title
        ]
        return len(menu) == len(said) <= _MOST_MENU_LINKS
    if tree.css_first("article p, :not(header) > h1 + p"):
        return False
    return not said and any(map(_is_slot, tree.css(_SLOTS)[:50]))


def _is_slot(node: LexborNode) -> bool:
    is_named = not node.id or _SLOT_NAME.search(node.id) is not None
    return is_named and not node.text().strip() and node.css_first("img, iframe, video") is None


def says_something(doc: SegmentedPage, chosen: list[int]) -> bool:
    """Whether the chosen blocks are more than boilerplate and pleas for JavaScript."""
    if _is_long(doc, chosen):
        return True
    apart = blocks_apart(doc)
    return bool(_statements([doc.texts[index] for index in chosen if not apart[index]]))


def uncover(tree: LexborHTMLParser) -> bool:
    """Reveal the longest hidden text in the place of the main text. Return whether there is one."""
    candidates = [
        node
        for mount in _mounts(tree)[:_MOST_TRIES]
        for node in mount.css(f":is(div, section, article):is([hidden], [style], [{LOOKS}])")
        if is_hidden(node.attributes)
    ]
    hidden = (walk(node).texts for node in candidates[:_MOST_TRIES])
    sizes = [sum(map(len, texts)) if len(texts) >= _LEAST_BLOCKS else 0 for texts in hidden]
    if max(sizes, default=0) < _LEAST_CHARACTERS:
        return False
    longest = candidates[sizes.index(max(sizes))]
    longest.attrs[LOOKS] = ""
    return True


def _mounts(tree: LexborHTMLParser) -> list[LexborNode]:
    """Return the places where the main text belongs."""
    return tree.css(_MAINS) or tree.css(_APPS)


def _is_long(doc: SegmentedPage, chosen: list[int]) -> bool:
    sizes = (len(doc.texts[index].strip()) for index in chosen)
    return any(size > SHORT for size in accumulate(sizes))


def _only_pleads(doc: SegmentedPage, title: str) -> bool:
    if sum(map(len, doc.texts)) > SHORT:
        return False
    said = _statements(doc.texts)
    return len(said) < len(doc.texts) and sum(len(line) for line in said if line not in title) < 25


def _statements(texts: list[str]) -> list[str]:
    """Return the lines that say more than that scripts are needed or on their way."""
    lines = (" ".join(text.split()) for text in texts)
    return [line for line in lines if not (_WANTS_SCRIPT.search(line) or _LOADING.fullmatch(line))]


def _is_vacant(mount: LexborNode) -> bool:
    if is_hidden(mount.attributes):
        return True
    doc = walk(mount)
    return all(
        "noscript" in label or _LOADING.fullmatch(text.strip())
        for text, label in zip(doc.texts, doc.own_labels, strict=True)
    )
