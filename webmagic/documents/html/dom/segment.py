"""Cut a parsed page into blocks of text, in one pass and without recursion."""

from __future__ import annotations

from collections.abc import Set
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmagic.documents.html.dom.appearance import icon_value
from webmagic.documents.html.dom.boilerplate import (
    BOX_CLASSES,
    INLINE_CLASSES,
    ROLES,
    awaits_script,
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
_OTHER = ("", INLINE)
_MAX_NESTING = 12  # of spans or containers; deeper ones are flattened, which keeps output linear


def walk(
    root: LexborNode,
    *,
    skip_boilerplate: bool = True,
    struck: Set[int] = frozenset(),
    only: Set[int] = frozenset(),
) -> SegmentedPage:
    """Return the blocks under `root`. Raises WEB_TOO_LARGE for a tree that is too deep.

    The sets hold the `mem_id` of elements: those that a style strikes out, and, if there are any,
    the only ones to enter outside a table.

    This loop is a third of a page's reading time, so it is one function over local variables.
    """
    doc = SegmentedPage()
    parts, marks, blocks, texts = doc.parts, doc.marks, doc.blocks, doc.texts
    starts, ends, labels = doc.starts, doc.ends, doc.labels
    own_labels, linked_sizes = doc.own_labels, doc.linked
    is_content, is_readable = BOX_CLASSES.isdisjoint, INLINE_CLASSES.isdisjoint
    element_of = _ELEMENTS.get

    stack: list[tuple[LexborNode, int, Any]] = [(root, BOX, (0, 0, (), root.tag, root.attributes))]
    spans: tuple[Span, ...] = ()
    containers: tuple[Container, ...] = ()
    lists: list[list[int]] = [[0, 0, -1]]  # the next number, the step, and where it began
    tables: list[OpenTable] = []
    # The running block, which begins with its first visible text.
    start, first_spans, linked, lead = -1, spans, 0, ""
    links_open = 0
    last_break = -9

    def end_block() -> None:
        nonlocal start, linked, lead
        end = len(parts)
        blocks.append((start, end, first_spans, containers))
        texts.append(parts[start] if end - start == 1 else "".join(parts[start:]))
        linked_sizes.append(linked)
        own_labels.append(lead)
        start, linked, lead = -1, 0, ""
        if tables:  # a table may yet be taken whole, and its cells then hold lines
            marks[end] = LINE_BREAK
            parts.append(" ")

    node: LexborNode | None = root.first_child
    while True:
        if node is None:  # leave the element whose children are done
            element, kind, state = stack.pop()
            if kind == SPAN:
                links_open -= spans[-1][0] == "link"
                spans = spans[:-1]
                if start >= 0 or tables:
                    marks[len(parts)] = END
                    parts.append("")
            elif kind:
                if start >= 0:
                    end_block()
                lead = ""
                first, first_part, outer_containers, label, attributes = state
                if kind > BOX:
                    containers = outer_containers
                    if kind == LIST:
                        lists.pop()
                    elif kind == CELL and tables:
                        is_blank = len(blocks) == first and IMAGE not in map(
                            marks.get, range(first_part, len(parts))
                        )
                        if is_blank and label != "caption" and (value := icon_value(element)):
                            marks[len(parts)], doc.alts[len(parts)] = IMAGE, value
                            parts.append("")
                        cell = cell_of(label, attributes, first_part, len(parts))
                        tables[-1].add(label, cell, len(blocks) - first)
                    elif kind == TABLE:
                        tables.pop().close(doc, tables, first, first_part, containers)
                last = len(blocks)
                if last > first:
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
                    if last - first == 1 and stack:
                        own_labels[first] += " " + label
                    elif ends and ends[-1] == last and starts[-1] == first:
                        labels[-1] += " " + label
                    else:
                        starts.append(first)
                        ends.append(last)
                        labels.append(label)
                if not stack:
                    return doc
            node = element.next
            if node is None:
                continue

        number = node.tag_id
        if number == _TEXT:
            if start >= 0 or not node.is_empty_text_node:
                text = node.text_content or ""
                if start < 0 and not text.isspace():
                    start, first_spans = len(parts), spans
                if start >= 0:
                    parts.append(text)
                    if links_open:
                        linked += len(text)
            node = node.next
            if node is None or (number := node.tag_id) == _TEXT:
                continue

        tag, kind = element_of(number, _OTHER)
        if kind == SKIP or (only and not tables and node.mem_id not in only):
            node = node.next
            continue
        if kind == BUTTON:  # inside a sentence it is a word of that sentence
            kind = BOX if start < 0 else INLINE
        child = node.first_child

        # A long table is all cells of plain text. This does for one what the steps below would.
        if (
            kind == CELL
            and child is not None
            and child.tag_id == _TEXT
            and child.next is None
            and start < 0
            and tables
            and tag != "caption"
            and not (spans or struck or node.attributes)
            and not (text := child.text_content or " ").isspace()
        ):
            position = len(parts)
            blocks.append((position, position + 1, spans, containers))
            texts.append(text)
            linked_sizes.append(0)
            own_labels.append(" " + tag)
            marks[position + 1], lead = LINE_BREAK, ""
            parts += text, " "
            tables[-1].add(tag, HtmlCell(position, position + 2, tag == "th", 1, 1), 1)
            node = node.next
            continue

        if kind >= BOX:
            if start >= 0:
                end_block()
            lead = ""
            if child is None and kind < ROW:
                node = node.next
                continue
            attributes = node.attributes
            if attributes or tag in ("nav", "footer"):
                names = attributes.get("class") or ""
                if (
                    (
                        not is_content(names.split())
                        or tag == "nav"
                        or ("role" in attributes and attributes["role"] in ROLES)
                        or (tag == "footer" and not containers and is_page_footer(names))
                    )
                    and skip_boilerplate
                    and kind < TABLE
                ):
                    doc.boilerplate.append(node)
                    node = node.next
                    continue
                if (
                    ("style" in attributes or "hidden" in attributes)
                    and is_hidden(attributes)
                    and not awaits_script(node)
                ):
                    node = node.next
                    continue
            position = len(parts)
            stack.append((node, kind, (len(blocks), position, containers, tag, attributes)))
            if kind == BOX:  # the commonest, spared the other tests
                pass
            elif kind == ITEM:
                counter = lists[-1]
                if counter[1] and "value" in attributes:
                    counter[0] = _integer(attributes["value"], counter[0])
                if len(containers) < _MAX_NESTING:
                    ordinal = max(counter[0], 0) + 1 if counter[1] else 0
                    containers = (*containers, (tag, ordinal, position, counter[2]))
                counter[0] += counter[1]
            elif kind == LIST:
                lists.append(
                    [*_numbering(node, attributes), position] if tag == "ol" else [0, 0, position]
                )
            elif kind == CONTAINER:
                if tag == "blockquote":
                    doc.has_quotes = True
                else:
                    doc.headings.append((len(blocks), tag))
                if len(containers) < _MAX_NESTING:
                    containers = (*containers, (tag, 0, position, position))
            elif kind == PRE:
                code = read_code(node, MAX_DEPTH - len(stack))
                if code.text:
                    doc.wholes[len(blocks)] = code
                    start, first_spans = position, ()
                    parts.append(code.text)
                child = None
            elif kind == TABLE:
                tables.append(OpenTable(attributes))
            elif kind == ROW and tables:
                tables[-1].rows.append(HtmlRow(node.parent, []))
        elif kind <= SPAN:
            if child is None:
                node = node.next
                continue
            attributes = node.attributes
            if attributes:
                if names := attributes.get("class"):
                    if not is_readable(names.split()) or (
                        "MathJax" in names and is_typeset_copy(node)
                    ):
                        node = node.next
                        continue
                    if start < 0:
                        lead = names
                if (
                    ("style" in attributes or "hidden" in attributes)
                    and is_hidden(attributes)
                    and child.tag != "math"
                    and node.css_first("math, p") is None
                ):
                    node = node.next
                    continue
                if "datetime" in attributes and kind == INLINE:  # not <del> or <ins>
                    doc.times.append((len(blocks), attributes["datetime"] or ""))
                elif (
                    names and ("uthor" in names or "username" in names or "creator" in names)
                ) or ("rel" in attributes and attributes["rel"] == "author"):
                    doc.authors.append((len(blocks), node))
            if kind == SPAN:
                if len(spans) < _MAX_NESTING and (tag != "a" or "href" in attributes):
                    span = (_STYLES[tag], node)
                    if start >= 0 or tables:
                        marks[len(parts)] = span
                        parts.append("")
                    spans = (*spans, span)
                    links_open += tag == "a"
                else:
                    kind = INLINE
            stack.append((node, kind, None))
        else:
            if kind == BREAK:
                if start >= 0:
                    if last_break > start and not "".join(parts[last_break:]).strip():
                        end_block()  # two line breaks make a paragraph
                    else:
                        last_break = len(parts)
                        marks[last_break] = LINE_BREAK
                        parts.append(" ")
            else:
                attributes = node.attributes
                if formula := formula_of(node, tag, attributes):
                    if start < 0:
                        start, first_spans = len(parts), spans
                    marks[len(parts)] = formula
                    parts.append(formula.tex)
                    doc.formulas.add(len(blocks))
                elif kind == PICTURE:
                    doc.images.append(len(blocks))
                    if start >= 0 and "emoji" in (attributes.get("class") or ""):
                        parts.append(attributes.get("alt") or "")
                    elif tables and (alt := attributes.get("alt")):
                        marks[len(parts)], doc.alts[len(parts)] = IMAGE, alt
                        parts.append("")
            node = node.next
            continue

        if len(stack) > MAX_DEPTH:
            raise too_deep()
        if (
            struck
            and child is not None
            # A cell starts afresh, so it repeats the line through its row.
            and (node.mem_id in struck or (kind == CELL and _is_struck(spans)))
            and (kind == CELL or not _is_struck(spans))
            and len(spans) < _MAX_NESTING
        ):  # as if a <del> held its children
            spans = (*spans, ("del", node))
            if start >= 0 or tables:
                marks[len(parts)] = spans[-1]
                parts.append("")
            stack.append((node.last_child or child, SPAN, None))
        node = child


def _is_struck(spans: tuple[Span, ...]) -> bool:
    return any(style == "del" for style, _ in spans)


def _numbering(ordered_list: LexborNode, attributes: dict[str, str | None]) -> tuple[int, int]:
    """Return the first item's number and the step to the next."""
    if "reversed" in attributes:
        items = sum(child.tag == "li" for child in ordered_list.iter())
        return _integer(attributes.get("start"), items), -1
    return _integer(attributes.get("start"), 1), 1


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 9 else default
