"""Work out which elements a page's own <style> hides or strikes out. Linked sheets are not seen.

A page has hundreds of rules and few of them matter, so each waits until the walk meets an element
that has a class or an id which it names. What it finds is written on the elements, as `LOOKS`.

Only words and the parts of tables count as hidden. A whole box that a sheet hides is as often one
that a script goes on to show.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from webmagic.documents.html.dom.boilerplate import LOOKS, Attributes

# What CSS frameworks and shops call it, in the sheets that are not seen.
_USUAL = (
    ".line-through,.text-line-through,.text-decoration-line-through,.strikethrough,"
    ".strike-through,.text-strike,.a-text-strike{text-decoration:line-through}"
)
_DECORATION = re.compile(r"text-decoration(?:-line)?\s*:([^;}]*)", re.IGNORECASE)
# A look, the declaration that decides it, and the value that gives it.
_PROPERTIES = (
    ("hidden", re.compile(r"(?<![\w-])display\s*:([^;}]*)", re.IGNORECASE), "none"),
    ("hidden", re.compile(r"(?<![\w-])visibility\s*:([^;}]*)", re.IGNORECASE), "hidden"),
    ("struck", _DECORATION, "line-through"),
)
# As plain text, which is found much faster than a pattern.
_HIDES = ("display:none", "display: none", "visibility:hidden", "visibility: hidden")
_STRIKES = ("line-through",)
_INLINE = frozenset({
    "a", "abbr", "b", "bdi", "cite", "code", "em", "font", "i", "label", "small", "span", "strong",
    "sub", "sup", "time", "u",
})  # fmt: skip
_TABLE_PARTS = frozenset(["td", "th", "tr"])
_WORDS = "|".join(sorted(_INLINE | _TABLE_PARTS))
_IDENTIFIER = r"[\w-]++(?:\\.[\w-]*+)*+"  # the class md:inline is written md\:inline
# In a list of selectors: each one's last class or id, and that of a box with words inside it.
_LAST_NAME = re.compile(rf"[.#]({_IDENTIFIER})(?:[^.#,(]|\([^()]*+\))*+,")
_AROUND_WORDS = re.compile(
    rf"[.#]({_IDENTIFIER})[^.#,]*?[\s>+~](?:{_WORDS})\b(?:[^.#,(\s]|\([^()]*+\))*+\s*,"
)
_NAMELESS = re.compile(r"(?:^|,)[^.#,]++(?:,|$)")
_COMMENT = re.compile(r"/\*[^*]*+(?:\*(?!/)[^*]*+)*+(?:\*/)?")
_NAME = re.compile(rf"[.#]({_IDENTIFIER})(?![^(]*\))")  # but not one in :not(…)
_COMMA = re.compile(r",(?![^(]*\))")
# A state such as :hover, a pseudo-element, or a browser that runs no scripts.
_NEVER_NOW = re.compile(r"(?<!\\):(?!not\(|nth-|(?:first|last|only)-[co])|no-?js")
_ENDS_IN_WORDS = re.compile(rf"(?<![^\s>+~])(?:{_WORDS})\b\S*$")
_WIDTH = re.compile(r"\(\s*(m(?:in|ax)-width\s*:|width\s*[<>]=?)\s*(\d+(?:\.\d+)?)(px|r?em)\s*\)")
_SCREEN_PIXELS = 1280  # as wide as our browser's window
_MAX_SEARCHES = 200  # each goes through the whole page
_MAX_STEPS = 100_000  # rules looked at, over all the elements that they might apply to
_MOST_SIBLINGS = 20  # looked at for other words
_MAX_RULE = 2000  # characters of selectors, or of declarations


class Rule(NamedTuple):
    selector: str
    declarations: str
    position: int


class StyleSheets:
    """The sheets of one parsed page. A page that our browser wrote down has its looks already."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree, self._steps = tree, 0
        self.is_computed = tree.root is not None and LOOKS in tree.root.attributes
        sheets = () if self.is_computed else (_USUAL, *map(_css_of, tree.tags("style")))
        self._css = _COMMENT.sub("", "\n".join(sheets))
        self._matches: dict[Rule, dict[int, LexborNode]] = {}
        self._found: dict[str, list[Rule]] = {}
        hiding, striking = self._blocks_with(_HIDES), self._blocks_with(_STRIKES)
        hidden, struck = (",".join([*blocks.values(), ""]) for blocks in (hiding, striking))
        # The classes and ids that rules are waiting for: on a box, and on words or in a table.
        self.box_names = {*_names_in(struck, _LAST_NAME), *_names_in(hidden, _AROUND_WORDS)}
        self.names = {*self.box_names, *_names_in(hidden, _LAST_NAME)}
        for opening, selectors in (hiding | striking).items():
            for rule in self._rules_at(opening) if _NAMELESS.search(selectors) else ():
                may_matter = opening in striking or _ENDS_IN_WORDS.search(rule.selector)
                if may_matter and not _NAME.search(rule.selector):  # it has nothing to wait for
                    self._apply(rule)
        for outermost in filter(None, (tree.root, tree.body)):
            self.meet(outermost)

    def meet(self, node: LexborNode) -> Attributes:
        """Apply the rules that wait for an element, and return its attributes as they then are."""
        for name in self.names.intersection(_names_of(node)):
            self.names.discard(name)
            self.box_names.discard(name)
            for rule in self._rules_naming(name):
                if _names_in(rule.selector)[-1] == name:
                    self._apply(rule)
        return node.attributes

    def _apply(self, rule: Rule) -> None:
        for look, declaration, value in _PROPERTIES:
            if value not in "".join(declaration.findall(rule.declarations)[-1:]):
                continue
            for node in self._matching(rule).values():
                if not self._may_go_on():
                    return
                is_settled = node.attributes.get(LOOKS, "struck") != "struck"
                if is_settled or (look == "hidden" and not _is_words(node)):
                    continue
                wins = value in self._value_for(node, declaration, rule)
                # Past the limits, a rule that shows it again may have been missed.
                is_sure = max(len(self._found), len(self._matches)) < _MAX_SEARCHES
                if wins and (is_sure or look == "struck"):
                    node.attrs[LOOKS] = look

    def _may_go_on(self) -> bool:
        self._steps += 1
        return self._steps <= _MAX_STEPS

    def _value_for(self, node: LexborNode, declaration: re.Pattern[str], rule: Rule) -> str:
        """Return the value that wins, of a rule's and those that share a name or a tag with it."""
        names = {*_names_in(rule.selector)[-1:], *_names_of(node)}
        rivals = [one for name in names for one in self._rules_naming(name)]
        self._steps += len(rivals)
        rivals += self._rules_with(rf"{node.tag}(?<![\w.#-]{node.tag})\s*(?=[,{{])")
        inline = Rule("", node.attributes.get("style") or "", 0)
        return max(
            ("important" in values[-1], one is inline, _weight(one), str(values[-1]).lower())
            for one in (rule, inline, *rivals)
            if (values := declaration.findall(one.declarations))
            and (one is inline or node.mem_id in self._matching(one))
        )[-1]

    def _blocks_with(self, spellings: Iterable[str]) -> dict[int, str]:
        """Return the selectors of each block that has such a declaration, by where it opens."""
        css, blocks = self._css, dict[int, str]()
        for spelling in spellings:
            at = css.find(spelling)
            while at >= 0 and self._may_go_on():
                if (opening := css.rfind("{", max(0, at - _MAX_RULE), at)) > 0:
                    blocks[opening] = self._selectors_at(opening)
                at = css.find(spelling, at + 1)
        return blocks

    def _rules_naming(self, name: str) -> list[Rule]:
        written = re.escape(re.sub(r"[^\w-]", r"\\\g<0>", name))
        return self._rules_with(rf"{written}(?<=[.#]{written})(?![\w\\-])")

    def _rules_with(self, pattern: str) -> list[Rule]:
        """Return the rules that decide a look, and whose selector has this pattern."""
        if pattern not in self._found and len(self._found) < _MAX_SEARCHES:
            css, search, rules, opening = self._css, re.compile(pattern).search, list[Rule](), 0
            while (found := search(css, opening)) and (opening := css.find("{", found.end())) >= 0:
                body = css[opening : css.find("}", opening)]
                if "display" in body or "visibility" in body or "text-decoration" in body:
                    rules += (one for one in self._rules_at(opening) if search(f"{one.selector},"))
            self._found[pattern] = rules[:_MAX_SEARCHES]
        return self._found.get(pattern, [])

    def _selectors_at(self, opening: int) -> str:
        css, earliest = self._css, max(0, opening - _MAX_RULE)
        before = css[css.rfind("}", earliest, opening) + 1 or earliest : opening]
        return before.rpartition("{")[2].rpartition(";")[2]

    def _declarations_at(self, opening: int) -> str:
        return self._css[opening + 1 : opening + _MAX_RULE].partition("}")[0]

    def _rules_at(self, opening: int) -> Iterator[Rule]:
        """Yield a rule for each selector of the block that opens here."""
        selectors, declarations = self._selectors_at(opening), self._declarations_at(opening)
        for selector in _COMMA.split(selectors) if "(" in selectors else selectors.split(","):
            if not _NEVER_NOW.search(selector):
                yield Rule(selector.strip(), declarations, opening)

    def _is_for_a_screen(self, rule: Rule) -> bool:
        braces, depths = self._nesting
        at = int(braces.searchsorted(rule.position))
        for outside in reversed(range(depths[at])):
            at = depths.rindex(outside, 0, at)  # the brace that opens the block around it
            if not _holds_on_a_screen(self._selectors_at(braces[at]).strip().lower()):
                return False
        return True

    @cached_property
    def _nesting(self) -> tuple[NDArray[np.intp], bytes]:
        """Return the place of each brace, and how many blocks are open before it."""
        codes = np.frombuffer(self._css.encode("ascii", "replace"), np.uint8)
        braces = np.flatnonzero((codes == ord("{")) | (codes == ord("}")))
        depths = np.append(0, np.where(codes[braces] == ord("{"), 1, -1).cumsum())
        depths -= np.minimum.accumulate(depths)  # a stray "}" closes nothing
        return braces, depths.clip(max=255).astype(np.uint8).tobytes()

    def _matching(self, rule: Rule) -> dict[int, LexborNode]:
        """Return the elements that a rule applies to, by their `mem_id`."""
        if rule not in self._matches:
            self._matches[rule] = {}
            if len(self._matches) < _MAX_SEARCHES and self._is_for_a_screen(rule):
                with suppress(SelectolaxError):  # a browser passes over such a rule too
                    self._matches[rule] = {one.mem_id: one for one in self._tree.css(rule.selector)}
        return self._matches[rule]


def is_struck(attributes: Attributes) -> bool:
    if LOOKS in attributes:
        return attributes[LOOKS] == "struck"
    style = (attributes.get("style") or "").lower()
    if "text-decoration" in style and (values := _DECORATION.findall(style)):
        return "line-through" in values[-1]
    return attributes.get("data-a-strike") == "true"


def _css_of(style: LexborNode) -> str:
    if style.parent is not None and style.parent.tag == "noscript":
        return ""
    media = style.attributes.get("media")
    return f"@media {media}{{{style.text()}}}" if media and media != "all" else style.text()


def _is_words(node: LexborNode, wrappers: int = 5) -> bool:
    """Whether an element is part of a table, or words among others, and so no box of its own."""
    if (outer := node.parent) is None or not _TABLE_PARTS.isdisjoint((node.tag, outer.tag)):
        return True
    if node.tag not in _INLINE or node.css_first("div, p, li"):
        return False
    siblings = islice(outer.iter(include_text=True), _MOST_SIBLINGS)
    beside = (one for one in siblings if one.is_text_node or one.tag in _INLINE)
    if any(one.mem_id != node.mem_id and one.text().strip() for one in beside):
        return True
    return outer.tag in _INLINE and wrappers > 0 and _is_words(outer, wrappers - 1)


def _names_of(node: LexborNode) -> list[str]:
    attributes = node.attributes
    return f"{attributes.get('class') or ''} {attributes.get('id') or ''}".split()


def _names_in(selectors: str, pattern: re.Pattern[str] = _NAME) -> list[str]:
    return [name.replace("\\", "") for name in pattern.findall(selectors)]


def _weight(rule: Rule) -> tuple[int, ...]:
    """Return the selector's specificity, and then the rule's place."""
    selector = re.sub(r"\\.", "", rule.selector).replace(":not(", "(")
    tags = len(re.findall(r"(?:^|[\s>+~(])[a-zA-Z]", selector))
    return selector.count("#"), sum(map(selector.count, ".[:")), tags, rule.position


def _holds_on_a_screen(prelude: str) -> bool:
    """Rules within another rule, or within a @container, depend on what is not known here."""
    if prelude.startswith("@media"):
        return any(map(_fits_a_screen, prelude.removeprefix("@media").split(",")))
    return prelude.startswith(("@layer", "@supports")) and not re.search(r"\bnot\b", prelude)


def _fits_a_screen(query: str) -> bool:
    for bound, number, unit in _WIDTH.findall(query):
        pixels = float(number) * (1 if unit == "px" else 16)
        if pixels > _SCREEN_PIXELS if "min" in bound or ">" in bound else pixels < _SCREEN_PIXELS:
            return False
    return {"only", "screen", "all", "and"}.issuperset(_WIDTH.sub(" ", query).split())
