"""`check_quotes`: how true, fairly edited and falsified quotations fare, and how long 200 take.

The sentences do not come from our readers: those of web pages are from the labelled pages' expected
text, and those of PDFs from PDFium's. To list the misses: python -m benchmarks.quotations SEED
"""

import random
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pypdfium2
from selectolax.lexbor import LexborHTMLParser

import webmagic
from benchmarks.reader.dataset import labelled_pages
from benchmarks.timing import shown
from tests.support.needs import SHARED_DATA

SEED = 1
PAGES, EACH_PAGE, EACH_PDF = 300, 4, 8

_SENTENCE = re.compile(
    r"(?:^|(?<=[a-z]{3}[.!?] ))[A-Z][a-z]* [^\n]{30,300}?[a-z]{3}[.!?](?= [A-Z]|$)"
)
_PLAIN_WORD = re.compile(r"(?<= )[a-z]{3,}(?= [a-z])")
_DIGIT = re.compile(
    r"(?<![a-z.,;])\d|(?<=\d[.,])\d"
)  # not a footnote's mark, which may be left out
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]{2,}\b")
# No careful writer would cut these, so an edit that did would not be a fair one.
_ESSENTIAL = re.compile(
    r"not?|never|no[rn]e?|neither|no(thing|body|where)|cannot|without|hardly|barely|rarely|unable"
    r"|unlikely|fail\w*|nicht\w*|kein\w*|nie|ohne|hundred|thousand|\w+illion|per|percent\w*"
)
PRONOUNS = {"its", "him", "his", "she", "her", "they", "them", "their", "our", "you", "your"}
PRONOUNS |= {"this", "that", "these", "those", "ich", "sie", "wir", "elle", "elles", "ils", "nous"}
_MARKDOWN = re.compile(r"[\\`*_<\[\]&$|]")
_AS_INNER_MARKS = str.maketrans('"“”„', "'‘’‚")


class Trial(NamedTuple):
    kind: str  # the status that it should get
    change: str
    quotation: str
    hash: str


def sentences_in(paragraphs):
    found = (one for text in paragraphs for one in _SENTENCE.findall(" ".join(text.split())))
    return [one for one in dict.fromkeys(found) if len(_PLAIN_WORD.findall(one)) >= 4]


def page_sentences(page):
    """A label may misquote its page, so keep what the page's own text nodes bear out."""
    tree = LexborHTMLParser(page["html"])
    tree.strip_tags(["script", "style", "template", "iframe"])
    letters = "".join(tree.body.text().split())
    found = sentences_in(page["expected_text"].split("\n"))
    return [one for one in found if "".join(one.split()) in letters]


def pdf_sentences(path):
    """A short line ends its paragraph. PDFium writes U+FFFE where a word was hyphenated."""
    paragraphs = []
    for page in pypdfium2.PdfDocument(path):
        lines = page.get_textpage().get_text_range().splitlines()
        # A hyphen of the word's own, at a line's end, has no space after it.
        text = "".join(x + ("\n" if len(x) <= 40 else "" if x[-1] == "-" else " ") for x in lines)
        paragraphs += text.split("\n")
    return [one for one in sentences_in(paragraphs) if one.isprintable()]


def replaced(sentence, found, words):
    return sentence[: found.start()] + words + sentence[found.end() :]


def fair_edits(sentence, draw):
    words = [one for one in _PLAIN_WORD.finditer(sentence) if not _ESSENTIAL.fullmatch(one[0])]
    if words:
        word = draw.choice(words)
        yield "ellipsis", replaced(sentence, word, draw.choice(["…", "...", "[…]", ". . ."]))
        yield "brackets", replaced(sentence, word, f"[in the study] {word[0]}")
    yield "case", sentence[0].lower() + sentence[1:]
    yield "case in brackets", f"[{sentence[0].lower()}]{sentence[1:]}"
    yield "closing punctuation", sentence[:-1] + ","


def falsehoods(sentence, draw):
    word = draw.choice(list(_PLAIN_WORD.finditer(sentence)))
    others = [one for one in ("higher", "lower", "often", "people") if one != word[0]]
    yield "word", replaced(sentence, word, draw.choice(others))
    if word[0] not in PRONOUNS:
        yield "word in brackets", replaced(sentence, word, "[zebra]")
    yield "word left out", replaced(sentence, word, "")
    if digits := list(_DIGIT.finditer(sentence)):
        digit = draw.choice(digits)
        yield "number", replaced(sentence, digit, str((int(digit[0]) + draw.randint(1, 9)) % 10))
        yield "digit left out", replaced(sentence, digit, "")
    if name := _NAME.search(sentence):
        yield "name", replaced(sentence, name, "Napoleon")
    if negation := re.search(r"(?<= )(?:not|never|no)(?= (?!only|just|merely|least))", sentence):
        yield "negation left out", replaced(sentence, negation, "…")


def trials_of(sentences, digest, draw, each):
    for sentence in draw.sample(sentences, min(each, len(sentences))):
        yield Trial("exact", "none", sentence, digest)
        yield Trial("edited", *draw.choice(list(fair_edits(sentence, draw))), digest)
        yield from (Trial("not found", *one, digest) for one in falsehoods(sentence, draw))


def drawn(web, folder, pages, pdfs, seed):
    """Store the sources, and return the trials of the web pages and those of the PDFs."""
    draw = random.Random(seed)
    labelled = [
        one for one in labelled_pages(SHARED_DATA / "labelled-pages") if one["expected_text"]
    ]
    draw.shuffle(labelled)
    sentences = {}
    for page in labelled:
        if len(sentences) < pages and (found := page_sentences(page)):
            path = Path(folder, f"{len(sentences)}.html")
            path.write_text(page["html"], encoding="utf-8-sig")  # the mark outranks a stale <meta>
            sentences[path] = found
    paths = sorted(SHARED_DATA.glob("*/*.pdf"))
    documents = {path: pdf_sentences(path) for path in draw.sample(paths, min(pdfs, len(paths)))}
    return [
        [
            trial
            for found, digest in zip(group.values(), web.add(list(group))["hash"], strict=True)
            for trial in trials_of(found, digest, draw, each)
        ]
        for group, each in ((sentences, EACH_PAGE), (documents, EACH_PDF))
    ]


def manuscript(trials, *, cited=True):
    def typed(trial):
        words = _MARKDOWN.sub(r"\\\g<0>", trial.quotation.translate(_AS_INNER_MARKS))
        return f"They wrote, “{words}”" + f" ({trial.hash})" * cited

    return "\n\n".join(map(typed, trials))


def outcomes(web, trials):
    return list(zip(trials, web.check_quotes(manuscript(trials)).itertuples(), strict=True))


def score(results):
    """Return how many of each kind there are, and how many got their due."""
    total = Counter(trial.kind for trial, _ in results)
    right = Counter(trial.kind for trial, row in results if _is_right(trial, row))
    return right, total


def _is_right(trial, row):
    return row.status == trial.kind or (trial.kind, row.status) == ("not found", "other source")


def _summary(results):
    right, total = score(results)
    exact, edited = (
        f"{right[kind]:,} of {total[kind]:,} ({right[kind] / total[kind]:.1%})"
        for kind in ("exact", "edited")
    )
    passed = total["not found"] - right["not found"]
    return (
        f"true and `exact`: {exact}; fairly edited and `edited`: {edited}; "
        f"falsified and passed: {passed} of {total['not found']:,}"
    )


def _timings(web, trials):
    by_page = {}
    for trial in trials:
        by_page.setdefault(trial.hash, {}).setdefault(trial.kind, trial)
    pages = list(by_page)[:200]
    for label, kinds in (
        ("all true", ["exact"]),
        ("one in ten false", ["exact"] * 6 + ["edited"] * 3 + ["not found"]),
        ("all false", ["not found"]),
    ):
        chosen = [by_page[page][kinds[n % len(kinds)]] for n, page in enumerate(pages)]
        taken = []
        for cited in (True, False):
            started = time.process_time()
            web.check_quotes(manuscript(chosen, cited=cited), pages)
            taken.append(shown(time.process_time() - started))
        work = f"{len(chosen)} quotations against {len(pages)} pages, {label}"
        yield work, f"CPU time {taken[0]} with citations, {taken[1]} with none"


def measure():
    return scores(SEED)


def scores(seed, misses=None):
    with tempfile.TemporaryDirectory() as folder:
        web = webmagic.Web(Path(folder, "home"))
        of_pages, of_pdfs = drawn(web, folder, PAGES, 100, seed)
        results = {"web pages": outcomes(web, of_pages), "PDFs": outcomes(web, of_pdfs)}
        results["both"] = results["web pages"] + results["PDFs"]
        for name, found in results.items():
            yield f"Quotations from {name}", _summary(found)
        if misses is not None:
            misses += [pair for pair in results["both"] if not _is_right(*pair)]
        yield from _timings(web, of_pages)


if __name__ == "__main__":
    missed = []
    for line in scores(int(sys.argv[1]) if sys.argv[1:] else SEED, missed):
        print(*line, sep=": ")
    for trial, row in missed:
        print(f"\n{trial.kind} ({trial.change}), but {row.status}: {row.where}")
        print(f"  {trial.quotation}\n  {row.nearest}")
