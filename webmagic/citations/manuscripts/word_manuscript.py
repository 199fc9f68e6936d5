"""A Word manuscript as Markdown, with its footnotes and its reference manager's fields."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, tostring
from zipfile import ZipFile

import orjson

from webmagic.citations.manuscripts.bibliography_keys import citation_of
from webmagic.citations.manuscripts.open_document import opened
from webmagic.citations.manuscripts.paragraph import CITATION, Citation
from webmagic.documents.office import docx
from webmagic.documents.office.package import checked_package, is_xml
from webmagic.documents.safe_xml import local_name, parse_xml
from webmagic.errors import Code, WebError, warn

MAX_XML_BYTES = 50_000_000

_BODY_PART = re.compile(r"word/(?:document\d*|footnotes|endnotes)\.xml")
_OTHER_MANAGER = re.compile(rb"ADDIN (?:EN\.CITE|Citavi)|MENDELEY_CITATION")
# The Word reader numbers the notes and lists them last. These carry their names through it.
_NOTE = re.compile(r"^(\d+)\. \ue001(\w+)\ue001", re.MULTILINE)
_NOTE_MARK = re.compile(r"\ue000(\w+)\ue000(?:<sup>.*?</sup>)?")
# The names that pandoc and LibreOffice give to Word's Quote style.
_QUOTE_STYLE = re.compile(rb'(?<=name w:val=")(?:Block Text|Block Quotation|Quotations)(?=")')

Mark = Callable[[Citation], str]


def markdown_of_word(path: Path, mark: Mark) -> str:
    """`mark` gives the character that stands for a citation."""
    with opened(path) as file:
        try:
            text = docx.read_text(_prepared(file, path, mark), None, "").text
        except (WebError, ValueError, LookupError, OSError, RecursionError) as error:
            why = error.cause if isinstance(error, WebError) else "It is damaged."
            cause = f"{path} could not be read as a Word file. {why}"
            raise WebError(Code.INVALID_INPUT, cause, "Save it again as .docx.") from None
    numbers = {name: number for number, name in _NOTE.findall(text)}
    text = _NOTE.sub(r"[^\1]: ", text)
    return _NOTE_MARK.sub(lambda found: f"[^{numbers.get(found[1], found[1])}]", text)


def _prepared(file: io.BufferedReader, path: Path, mark: Mark) -> io.BytesIO:
    prepared = io.BytesIO()
    with checked_package(file) as package, ZipFile(prepared, "w") as copy:
        parts = {one.filename: one for one in package.infolist() if is_xml(one.filename)}
        if sum(one.file_size for one in parts.values()) > MAX_XML_BYTES:
            cause = f"Its text and formatting take over {MAX_XML_BYTES // 10**6} MB."
            raise WebError(Code.TOO_LARGE, cause, "Split it into chapters.")
        for name in parts:
            xml = package.read(name)
            if _BODY_PART.fullmatch(name):
                if _OTHER_MANAGER.search(xml):
                    warn(f"{path} has fields that are not Zotero's. Only their words were read.")
                root = parse_xml(io.BytesIO(xml))
                _name_notes(root)
                _mark_fields(root, mark)
                xml = tostring(root, encoding="utf-8")
            elif name == "word/styles.xml":
                xml = _QUOTE_STYLE.sub(b"Quote", xml)
            copy.writestr(name, xml)
    prepared.seek(0)
    return prepared


def _name_notes(root: Element) -> None:
    word = root.tag.removesuffix(local_name(root.tag))
    for parent in list(root.iter()):
        if parent.tag == word + "t":  # our own characters must not come from the writer
            parent.text = re.sub(f"[\ue000\ue001]|{CITATION.pattern}", "\ufffd", parent.text or "")
        for kind in ("footnote", "endnote"):
            if (reference := parent.find(f"{word}{kind}Reference")) is not None:
                name = f"\ue000{kind}{reference.get(word + 'id')}\ue000"
                parent.insert(list(parent).index(reference), _text(word, name))
            elif parent.tag == word + kind and (first := parent.find(word + "p")) is not None:
                first.insert(0, _run(word, f"\ue001{kind}{parent.get(word + 'id')}\ue001"))


def _mark_fields(root: Element, mark: Mark) -> None:
    """Put a field's citations in the place of the words that it shows."""
    for code, texts in list(_fields(root)):
        if "CSL_CITATION" in code and texts:
            shown = "".join(one.text or "" for one in texts)
            try:
                items = orjson.loads(code[code.index("{") : code.rindex("}") + 1])["citationItems"]
                first, *others = (citation_of(shown, one.get("itemData", {})) for one in items)
            except (ValueError, LookupError, TypeError, AttributeError):
                first, others = Citation(shown), []  # reported as a citation with no address
            for one in texts:
                one.text = ""
            texts[0].text = "".join(map(mark, [first._replace(shown=shown), *others]))


def _fields(root: Element) -> Iterator[tuple[str, list[Element]]]:
    """Yield each field's code and text. Word cuts both into runs, and fields may nest."""
    word = root.tag.removesuffix(local_name(root.tag))
    begun: list[list[Element]] = []
    for one in root.iter():
        edge = one.get(word + "fldCharType")
        if one.tag == word + "fldSimple":
            yield one.get(word + "instr", ""), list(one.iter(word + "t"))
        elif edge == "begin":
            begun.append([])
        elif edge == "end" and begun:
            inside = begun.pop()
            code = "".join(part.text or "" for part in inside if part.tag == word + "instrText")
            yield code, [part for part in inside if part.tag == word + "t"]
        elif begun:
            begun[-1].append(one)


def _text(word: str, words: str) -> Element:
    text = Element(word + "t")
    text.text = words
    return text


def _run(word: str, words: str) -> Element:
    run = Element(word + "r")
    run.append(_text(word, words))
    return run
