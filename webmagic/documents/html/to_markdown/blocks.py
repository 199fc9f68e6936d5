"""Write chosen blocks as Markdown: paragraphs, headings, lists, quotes, code and tables."""

from __future__ import annotations

from webmagic.documents.html.dom.document import (
    CodeBlock,
    Container,
    HtmlCell,
    HtmlTable,
    SegmentedPage,
)
from webmagic.documents.html.dom.table_grid import is_banner, lay_out, split_head
from webmagic.documents.html.main_text.repeats import LONG, echoes
from webmagic.documents.html.to_markdown.inline import InlineWriter
from webmagic.text import strip_controls
from webmagic.text.escaping import backticks, escape_line_start

_LONGEST_REPEAT = 300  # a longer cell is written once, and the other slots it spans hold a ditto
_CUT = " […]"
_MARKUP = frozenset("<*[`~$\\")


def write_markdown(doc: SegmentedPage, chosen: list[int], inline: InlineWriter) -> str:
    out: list[str] = []
    previous: tuple[Container, ...] = ()
    echoed = echoes(doc, chosen)
    for index in chosen:
        start, end, spans, containers = doc.blocks[index]
        level = 0
        if containers and containers[-1][0][0] == "h":
            level = int(containers[-1][0][1])
            containers = containers[:-1]

        whole = doc.wholes.get(index)
        if isinstance(whole, CodeBlock):
            fence = backticks(whole.text, 3)
            text = f"{fence}{whole.language}\n{whole.text}\n{fence}"
        elif whole is not None:
            text = _table(whole, doc, inline)
        elif level:
            text = " ".join(inline.lines(start, end, spans, heading=True))
            if text.endswith(" #"):
                text = text[:-1] + "\\#"
            text = text and f"{'#' * level} {text}"
        else:
            lines = inline.lines(start, end, spans)
            if len(lines) == 1:  # the commonest, spared the join
                text = escape_line_start(lines[0])
            else:
                text = "  \n".join(map(escape_line_start, lines))
            if index in echoed:
                runs_on = index - 1 in echoed and containers == previous and out[-1].endswith(_CUT)
                text = "" if runs_on else _opening(text)
        # Pages that style their lists print the item's number as text too.
        if not text or text == "\u200b" or (containers and text == f"{containers[-1][1] - 1}\\."):
            continue
        if containers or previous:
            gap, text = _with_markers(text, containers, previous)
            out += gap, text
        else:
            out += "\n\n", text
        previous = containers
    return strip_controls("".join(out[1:]))


def _opening(markdown: str) -> str:
    """Enough of a quotation to show what is being answered, if that cuts no markup in two."""
    words = markdown[: LONG - 10]
    words = (words.rpartition(" ")[0] or words).rstrip()  # "$11,4" is a different number
    return markdown if _MARKUP.intersection(words) else words + _CUT


def _with_markers(
    text: str, containers: tuple[Container, ...], previous: tuple[Container, ...]
) -> tuple[str, str]:
    """Return the gap before a block, and the block with its list markers and quote marks."""
    shared = 0
    while shared < min(len(containers), len(previous)) and containers[shared] == previous[shared]:
        shared += 1
    first = rest = between = ""
    for depth, (tag, number, _, _) in enumerate(containers):
        if tag[0] == "h":  # a list or quote inside a heading
            continue
        marker = "> " if tag != "li" else f"{number - 1}. " if number else "- "
        indent = marker if tag != "li" else " " * len(marker)
        first += indent if depth < shared else marker
        rest += indent
        if depth < shared:
            between = rest
    tight = False
    if shared < len(containers) and containers[shared][0] == "li":
        _, number, _, its_list = containers[shared]
        if shared < len(previous):
            tight = previous[shared][3] == its_list
        else:  # only a bullet or a "1." may interrupt its parent's paragraph
            tight = shared > 0 and number in (0, 2)
    if "\n" in text:
        head, *lines = text.split("\n")
        text = "\n".join([head, *(rest + line if line else rest.rstrip() for line in lines)])
    return "\n" if tight else f"\n{between.rstrip()}\n", first + text


def _table(table: HtmlTable, doc: SegmentedPage, inline: InlineWriter) -> str:
    written: dict[HtmlCell, str] = {}

    def text_of(cell: HtmlCell | None, *, heading: bool = False) -> str:
        if cell is None or cell.start == cell.end:
            return ""
        if cell not in written:
            lines = inline.lines(cell.start, cell.end, heading=heading)
            written[cell] = (" " if heading else "<br>").join(lines).replace("|", "\\|")
        elif len(written[cell]) > _LONGEST_REPEAT:
            return "″"
        return written[cell]

    grid = lay_out(table)
    if grid is None:  # no grid can be made, but the text is still worth having
        rows = ["; ".join(filter(None, map(text_of, row.cells))) for row in table.rows]
        return "\n\n".join(escape_line_start(row) for row in rows if row)
    banners, head, body = split_head(table, grid, doc)
    width = len(grid[0])
    names = [
        " / ".join(filter(None, (text_of(cell, heading=True) for cell in dict.fromkeys(column))))
        for column in zip(*head, strict=True)
    ]
    lines = [names or [""] * width, ["---"] * width]
    for row in body:
        cells = [text_of(row[0])] + [""] * (width - 1) if is_banner(row) else [*map(text_of, row)]
        if any(cells):
            lines.append(cells)
    captions = [text_of(cell, heading=True) for cell in (table.caption, *banners)]
    paragraphs = [escape_line_start(caption) for caption in captions if caption]
    return "\n\n".join([*paragraphs, "\n".join(f"| {' | '.join(line)} |" for line in lines)])
