"""Cut a parsed page into blocks of text, in one pass and without recursion."""

from __future__ import annotations

from collections.abc import Set
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmagic.documents.html.dom.appearance import icon_value
from webmagic.documents.html.dom.boilerplate import (
    BOX_CLASSES,
    INLINE_CLASSES,
    LOOKS,
    ROLES,
    Attributes,
    awaits_script,
    is_closed_fold,
    is_hidden,
    is_page_footer,
)
from webmagic.documents.html.dom.code_blocks import read_code
from webmagic.documents.html.dom.document import (
    END,
    IMAGE,
    LINE_BREAK,
    Container,
    HtmlCell,
    HtmlRow,
    SegmentedPage,
    Span,
)
from webmagic.documents.html.dom.math import formula_of, is_typeset_copy
from webmagic.documents.html.dom.parser_limits import MAX_DEPTH, too_deep
from webmagic.documents.html.dom.style_sheets import StyleSheets, is_struck
from webmagic.documents.html.dom.table_grid import OpenTable, cell_of

# Kinds from BOX upwards end the running block.
INLINE, SPAN, SKIP, BREAK, PICTURE, MATH, BUTTON = range(7)
BOX, LIST, ITEM, CONTAINER, PRE, TABLE, ROW, CELL = range(7, 15)

_STYLES = {
    "a": "link", "b": "strong", "strong": "strong", "i": "em", "em": "em", "code": "code",
    "kbd": "code", "samp": "code", "tt": "code", "sup": "sup", "sub": "sub", "del": "del",
    "s": "del", "strike": "del", "q": "quote",
}  # fmt: skip
_KINDS = {
    tag: kind
    for kind, tags in {
        SPAN: " ".join(_STYLES),
        SKIP: """style svg select textarea input iframe template object embed video audio
            canvas map link meta title source noembed noframes datalist rt rp""",
        BREAK: "br",
        PICTURE: "img",
        MATH: "math script",
        BUTTON: "button label",
        BOX: """address article aside body center dd details dialog div dl dt fieldset figcaption
            figure footer form header hgroup hr legend main nav noscript p section summary""",
        LIST: "ul ol menu",
        ITEM: "li",
        CONTAINER: "blockquote h1 h2 h3 h4 h5 h6",
        PRE: "pre xmp listing plaintext",
        TABLE: "table",
        ROW: "tr",
        CELL: "td th caption",
    }.items()
    for tag in tags.split()
}
# An element's name has to be decoded each time that it is read, and its number does not.
_SAMPLE = LexborHTMLParser("<p>text<!---->")
_TEXT, _COMMENT = (node.tag_id for node in _SAMPLE.css("p")[0].iter(include_text=True))
_ELEMENTS = {_SAMPLE.create_node(tag).tag_id: (tag, kind) for tag, kind in _KINDS.items()}
_ELEMENTS[_COMMENT] = ("", SKIP)
_CELL_LABELS = {_SAMPLE.create_node(tag).tag_id: f" {tag}" for tag in ("td", "th")}
_MAY_STYLE = frozenset({"style", "hidden", "data-a-strike", LOOKS})
_TELLING = _MAY_STYLE | {"id", "role", "datetime", "rel"}  # most elements have none
_NO_SHEETS = StyleSheets(LexborHTMLParser(f"<html {LOOKS}>"))
_OTHER = ("", INLINE)
_MAX_NESTING = 12  # of spans or containers; deeper ones are flattened, which keeps output linear


def walk(
    root: LexborNode,
    *,
    skip_boilerplate: bool = True,
    sheets: StyleSheets | None = None,
    only: Set[int] = frozenset(),
) -> SegmentedPage:
    """Return the blocks under `root`. Raises WEB_TOO_LARGE for a tree that is too deep.

    If `only` has any, they are the `mem_id` of the only elements to enter outside a table.
    """
    return _Segmenter(skip_boilerplate, sheets or _NO_SHEETS).walk(root, only)


class _Segmenter:
    """The state of one walk.

    The methods that enter an element return the node to visit next: its first child, or its
    sibling if it is passed over. Walking is a third of a page's reading time, so the commonest
    cases come first and make the fewest calls.
    """

    def __init__(self, skip_boilerplate: bool, sheets: StyleSheets) -> None:
        self.skip_boilerplate, self.sheets = skip_boilerplate, sheets
        self.styled, self.styled_boxes = sheets.names, sheets.box_names
        self.doc = doc = SegmentedPage()
        self.parts, self.marks, self.blocks = doc.parts, doc.marks, doc.blocks
        # What is open. A box keeps its first block and part, outer containers, tag and attributes,
        # and a span keeps what to restore when it ends.
        self.stack: list[tuple[LexborNode, int, Any]] = []
        self.spans: tuple[Span, ...] = ()
        self.containers: tuple[Container, ...] = ()
        self.lists = [[0, 0, -1]]  # the next number, the step, and where it began
        self.tables: list[OpenTable] = []
        self.is_in_link = False
        # The running block, which begins with its first visible text.
        self.start = -1  # its first part, or -1 between blocks
        self.first_spans: tuple[Span, ...] = ()
        self.linked = 0
        self.lead = ""  # the classes of the inline element that it begins with
        self.last_break = -1
        self.plain_classes: set[str] = set()  # of inline elements, which repeat them often
        self.plain_boxes: set[str] = set()

    def walk(self, root: LexborNode, only: Set[int]) -> SegmentedPage:
        stack, parts, element_of = self.stack, self.parts, _ELEMENTS.get
        stack.append((root, BOX, (0, 0, (), root.tag, root.attributes)))
        node: LexborNode | None = root.first_child
        while True:
            while node is None:  # leave the element whose children are done
                element, kind, state = stack.pop()
                if kind == SPAN:
                    self.spans, self.is_in_link = state
                    if self.start >= 0 or self.tables:
                        self.marks[len(parts)] = END
                        parts.append("")
                elif kind != INLINE:
                    self._leave_box(element, kind, state)
                    if not stack:
                        return self.doc
                node = element.next

            number = node.tag_id
            if number == _TEXT:
                if self.start >= 0 or not node.is_empty_text_node:
                    text = node.text_content or ""
                    if self.start < 0 and not text.isspace():
                        self.start, self.first_spans = len(parts), self.spans
                    if self.start >= 0:
                        parts.append(text)
                        if self.is_in_link:
                            self.linked += len(text)
                node = node.next
                if node is None or (number := node.tag_id) == _TEXT:
                    continue

            tag, kind = element_of(number, _OTHER)
            if kind == SKIP or (only and not self.tables and node.mem_id not in only):
                node = node.next
            elif kind <= SPAN:
                node = self._enter_inline(node, tag, kind)
            elif kind == CELL and (after := self._add_plain_cells(node)) is not node:
                node = after
            elif kind >= BOX:
                node = self._enter_box(node, tag, kind)
            elif kind == BUTTON and self.start < 0:
                node = self._enter_box(node, tag, BOX)
            elif kind == BUTTON:  # inside a sentence it is a word of that sentence
                node = self._enter_inline(node, tag, INLINE)
            elif kind == BREAK:
                self._break_line()
                node = node.next
            else:
                self._add_formula_or_picture(node, tag, kind)
                node = node.next

    def _enter_box(self, node: LexborNode, tag: str, kind: int) -> LexborNode | None:
        if self.start >= 0:
            self._end_block()
        self.lead = ""
        child = node.first_child
        if child is None and kind < ROW:
            return node.next
        attributes, strikes = node.attributes, False
        names = attributes.get("class") or ""
        # Most boxes have classes that were met before, and no other attribute that matters.
        is_known = names in self.plain_boxes and tag not in ("nav", "footer")
        if not (is_known and _TELLING.isdisjoint(attributes)):
            classes = () if is_known else names.split()
            is_boilerplate = (
                not BOX_CLASSES.isdisjoint(classes)
                or tag == "nav"
                or ("role" in attributes and attributes["role"] in ROLES)
                or (tag == "footer" and not self.containers and is_page_footer(names))
            )
            if is_boilerplate and self.skip_boilerplate and kind < TABLE:
                self.doc.boilerplate.append(node)
                return node.next
            styled = self.styled if self.tables else self.styled_boxes
            if not styled.isdisjoint(classes) or attributes.get("id") in styled:
                attributes = self.sheets.meet(node)
            elif not is_boilerplate and self.styled.isdisjoint(classes):
                self.plain_boxes.add(names)
            if not _MAY_STYLE.isdisjoint(attributes):
                if is_hidden(attributes) and not self._may_be_revealed(node):
                    return node.next
                strikes = is_struck(attributes)
        state = (len(self.blocks), len(self.parts), self.containers, tag, attributes)
        self.stack.append((node, kind, state))
        if len(self.stack) > MAX_DEPTH:
            raise too_deep()
        if kind != BOX:
            self._open_structure(node, tag, kind, attributes)
            if kind == PRE:  # which was read whole
                return None
        # A cell starts afresh, so it repeats the line through its row.
        if child is not None and (strikes or (kind == CELL and _is_struck(self.spans))):
            self._strike(node, kind, child)
        return child

    def _may_be_revealed(self, hidden: LexborNode) -> bool:
        return awaits_script(hidden, has_run=self.sheets.is_computed) or is_closed_fold(hidden)

    def _open_structure(
        self, node: LexborNode, tag: str, kind: int, attributes: Attributes
    ) -> None:
        """Begin a list, item, heading, quote, listing, table or row."""
        position = len(self.parts)
        if kind == ITEM:
            counter = self.lists[-1]
            if counter[1] and "value" in attributes:
                counter[0] = _integer(attributes["value"], counter[0])
            if len(self.containers) < _MAX_NESTING:
                ordinal = max(counter[0], 0) + 1 if counter[1] else 0
                self.containers += ((tag, ordinal, position, counter[2]),)
            counter[0] += counter[1]
        elif kind == LIST:
            first, step = _numbering(node, attributes) if tag == "ol" else (0, 0)
            self.lists.append([first, step, position])
        elif kind == CONTAINER:
            if tag == "blockquote":
                self.doc.has_quotes = True
            else:
                self.doc.headings.append((len(self.blocks), tag))
            if len(self.containers) < _MAX_NESTING:
                self.containers += ((tag, 0, position, position),)
        elif kind == PRE and (code := read_code(node, MAX_DEPTH - len(self.stack))).text:
            self.doc.wholes[len(self.blocks)] = code
            self.start, self.first_spans = position, ()
            self.parts.append(code.text)
        elif kind == TABLE:
            self.tables.append(OpenTable(attributes))
        elif kind == ROW and self.tables and (section := node.parent):
            self.tables[-1].rows.append(HtmlRow(section.tag, section.mem_id, []))

    def _leave_box(self, element: LexborNode, kind: int, state: Any) -> None:
        """Close it, and label the blocks that it holds with its tag and names."""
        if self.start >= 0:
            self._end_block()
        self.lead = ""
        doc = self.doc
        first, first_part, containers, label, attributes = state
        if kind != BOX:
            self.containers = containers
            if kind == LIST:
                self.lists.pop()
            elif kind == CELL and self.tables:
                self._close_cell(element, state)
            elif kind == TABLE:
                self.tables.pop().close(doc, self.tables, first, first_part, containers)
        last = len(self.blocks)
        if last <= first:
            return
        if attributes:
            if names := attributes.get("class"):
                label = f"{label} {names[:240]}"
            if not names or len(attributes) > 1:
                if "id" in attributes:
                    label = f"{label} {attributes['id']}"
                if "role" in attributes:
                    label = f"{label} {attributes['role']}"
                if "itemprop" in attributes:
                    label = f"{label} {attributes['itemprop']}"
        if last - first == 1 and self.stack:
            doc.own_labels[first] += " " + label
        elif doc.ends and doc.ends[-1] == last and doc.starts[-1] == first:
            doc.labels[-1] += " " + label
        else:
            doc.starts.append(first)
            doc.ends.append(last)
            doc.labels.append(label)

    def _close_cell(self, element: LexborNode, state: Any) -> None:
        first, first_part, _, tag, attributes = state
        blocks = len(self.blocks) - first
        if not blocks and tag != "caption":
            marks = map(self.marks.get, range(first_part, len(self.parts)))
            if IMAGE not in marks and (icon := icon_value(element)):
                self._add_image(icon)
        self.tables[-1].add(tag, cell_of(tag, attributes, first_part, len(self.parts)), blocks)

    def _add_plain_cells(self, node: LexborNode | None) -> LexborNode | None:
        """A long table is all cells of plain text. Take any that begin here, each in one step."""
        if self.start >= 0 or self.spans or not (self.tables and self.tables[-1].rows):
            return node
        doc, parts, cells = self.doc, self.parts, self.tables[-1].rows[-1].cells
        while node is not None and (label := _CELL_LABELS.get(node.tag_id)):
            child = node.first_child
            if child is None or child.next is not None or node.attributes:
                break
            if not (text := child.text_content) or text.isspace():
                break
            at = len(parts)
            parts += text, " "
            doc.marks[at + 1], self.lead = LINE_BREAK, ""
            doc.blocks.append((at, at + 1, (), self.containers))
            doc.texts.append(text)
            doc.linked.append(0)
            doc.own_labels.append(label)
            cells.append(HtmlCell(at, at + 2, label == " th"))
            node = node.next
        return node

    def _enter_inline(self, node: LexborNode, tag: str, kind: int) -> LexborNode | None:
        if (child := node.first_child) is None:
            return node.next
        strikes = False
        if attributes := node.attributes:
            names = attributes.get("class")
            is_author = False
            if names and names not in self.plain_classes:
                if not INLINE_CLASSES.isdisjoint(classes := names.split()):
                    return node.next
                if not self.styled.isdisjoint(classes):
                    attributes = self.sheets.meet(node)
                if "MathJax" in names and is_typeset_copy(node):
                    return node.next
                is_author = "uthor" in names or "username" in names or "creator" in names
                if not is_author and "MathJax" not in names:
                    self.plain_classes.add(names)
            if names and self.start < 0:
                self.lead = names
            if is_author or not _TELLING.isdisjoint(attributes):
                if attributes.get("id") in self.styled:
                    attributes = self.sheets.meet(node)
                hides = is_hidden(attributes)
                if hides and child.tag != "math" and node.css_first("math, p") is None:
                    return node.next
                strikes = not _MAY_STYLE.isdisjoint(attributes) and is_struck(attributes)
                if "datetime" in attributes and kind == INLINE:  # not <del> or <ins>
                    self.doc.times.append((len(self.blocks), attributes["datetime"] or ""))
                elif is_author or attributes.get("rel") == "author":
                    self.doc.authors.append((len(self.blocks), node))
        if kind == SPAN and len(self.spans) < _MAX_NESTING and (tag != "a" or "href" in attributes):
            self._open_span(_STYLES[tag], node, node)
        else:
            self.stack.append((node, INLINE, None))
        if len(self.stack) > MAX_DEPTH:
            raise too_deep()
        if strikes:
            self._strike(node, kind, child)
        return child

    def _strike(self, node: LexborNode, kind: int, child: LexborNode) -> None:
        """Go on as if a <del> held the element's children."""
        if (kind == CELL or not _is_struck(self.spans)) and len(self.spans) < _MAX_NESTING:
            self._open_span("del", node, node.last_child or child)

    def _open_span(self, style: str, node: LexborNode, last: LexborNode) -> None:
        """Begin a span that ends after the node `last`."""
        span, outer = (style, node), self.spans
        self.stack.append((last, SPAN, (outer, self.is_in_link)))
        self.spans = (*outer, span) if outer else (span,)
        if style == "link":
            self.is_in_link = True
        if self.start >= 0 or self.tables:
            self.marks[len(self.parts)] = span
            self.parts.append("")

    def _break_line(self) -> None:
        if self.start < 0:
            return
        if self.last_break > self.start and not "".join(self.parts[self.last_break :]).strip():
            self._end_block()  # two line breaks make a paragraph
        else:
            self.last_break = len(self.parts)
            self.marks[self.last_break] = LINE_BREAK
            self.parts.append(" ")

    def _add_formula_or_picture(self, node: LexborNode, tag: str, kind: int) -> None:
        attributes = node.attributes
        if formula := formula_of(node, tag, attributes):
            if self.start < 0:
                self.start, self.first_spans = len(self.parts), self.spans
            self.marks[len(self.parts)] = formula
            self.parts.append(formula.tex)
            self.doc.formulas.add(len(self.blocks))
        elif kind == PICTURE:
            self.doc.images.append(len(self.blocks))
            if self.start >= 0 and "emoji" in (attributes.get("class") or ""):
                self.parts.append(attributes.get("alt") or "")
            elif self.tables and (alt := attributes.get("alt")):
                self._add_image(alt)

    def _add_image(self, shows: str) -> None:
        self.marks[len(self.parts)], self.doc.alts[len(self.parts)] = IMAGE, shows
        self.parts.append("")

    def _end_block(self) -> None:
        doc, parts, start = self.doc, self.parts, self.start
        end = len(parts)
        doc.blocks.append((start, end, self.first_spans, self.containers))
        doc.texts.append(parts[start] if end - start == 1 else "".join(parts[start:]))
        doc.linked.append(self.linked)
        doc.own_labels.append(self.lead)
        self.start, self.linked, self.lead = -1, 0, ""
        if self.tables:  # a table may yet be taken whole, and its cells then hold lines
            self.marks[end] = LINE_BREAK
            parts.append(" ")


def _is_struck(spans: tuple[Span, ...]) -> bool:
    return any(style == "del" for style, _ in spans)


def _numbering(ordered_list: LexborNode, attributes: Attributes) -> tuple[int, int]:
    """Return the first item's number and the step to the next."""
    if "reversed" in attributes:
        items = sum(child.tag == "li" for child in ordered_list.iter())
        return _integer(attributes.get("start"), items), -1
    return _integer(attributes.get("start"), 1), 1


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 9 else default
