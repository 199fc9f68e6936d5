"""Text that a page holds twice: copies go, and what is meant twice stays."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import webmagic
from tests.documents.samples import PARAGRAPHS, markdown, paragraphs, site_page

FIRST, SECOND, THIRD, *REST = PARAGRAPHS


def box(names, *texts):
    return f'<div class="{names}">{paragraphs(texts)}</div>'


def read(middle):
    return markdown(site_page(paragraphs(REST[:1]) + middle + paragraphs(REST[1:])))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("text desktop-only", "text mobile-only"),
        ("hidden md:block", "md:hidden"),
        ("d-none d-md-block", "text"),
        ("slide", "slide slick-cloned"),
    ],
)
@pytest.mark.parametrize("texts", [[FIRST], [FIRST, SECOND]], ids=["one", "two"])
def test_a_copy_for_another_screen_or_a_carousel_is_read_once(one, other, texts):
    text = read(box(one, *texts) + box(other, *texts))

    assert text.endswith("\n\n".join([REST[0], *texts, REST[1]]))


@pytest.mark.parametrize(
    ("one", "other"),
    [("note", "note"), ("line-clamp-3", "line-clamp-3"), ("note", "overflow-hidden")],
)
def test_a_repeat_that_is_no_copy_stays(one, other):
    text = read(box(one, FIRST) + paragraphs([SECOND]) + box(other, FIRST))

    assert text.count(FIRST) == 2


def test_a_copy_that_differs_stays_whole():
    text = read(box("desktop", FIRST, SECOND) + box("mobile", FIRST, THIRD))

    assert "\n\n".join([FIRST, SECOND, FIRST, THIRD]) in text


@pytest.mark.parametrize("names", ["steps hidden", "tab-pane mobile"])
def test_a_closed_tab_keeps_the_steps_that_it_shares_with_another(names):
    text = read(box("steps", FIRST) + box(names, FIRST))

    assert text.count(FIRST) == 2


def test_a_post_is_read_once_however_many_replies_preview_it():
    preview = box("line-clamp-1", FIRST)
    text = read(box("text", FIRST) + preview + box("text", SECOND) + preview + box("text", THIRD))

    assert "\n\n".join([REST[0], FIRST, SECOND, THIRD, REST[1]]) in text


def test_a_meant_repeat_stays_when_each_has_its_own_copy():
    note = box("desktop", FIRST) + box("mobile", FIRST)
    text = read(note + paragraphs([SECOND]) + note)

    assert "\n\n".join([REST[0], FIRST, SECOND, FIRST, REST[1]]) in text


def test_an_article_that_the_page_holds_twice_is_read_once():
    text = markdown(site_page(box("story", *PARAGRAPHS) * 2))

    assert text.removeprefix("# Heat pumps in old houses\n\n") == "\n\n".join(PARAGRAPHS)


NAMES = st.sampled_from(["text", "mobile", "desktop", "clone"])
BOXES = st.recursive(
    st.sampled_from([f"<p>{text}</p>" for text in (FIRST, SECOND, THIRD)]),
    lambda inner: st.builds('<div class="{}">{}</div>'.format, NAMES, st.lists(inner).map("".join)),
    max_leaves=8,
)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(BOXES, max_size=4).map("".join))
def test_however_copies_nest_one_of_each_text_stays(html):
    text = read(html)

    for paragraph in (FIRST, SECOND, THIRD):
        assert (paragraph in text) == (paragraph in html)


def thread(*posts):
    html = "".join(f'<div class="post"><div class="post-body">{post}</div></div>' for post in posts)
    page = f'<title>Pumps - Forum</title><h1>Pumps</h1><div class="thread">{html}</div>'
    return webmagic.read_page(page, "https://example.org/forum/thread/1").text


@pytest.mark.parametrize("texts", [[FIRST, SECOND], PARAGRAPHS], ids=["short", "half the page"])
def test_a_reply_shows_only_the_opening_of_the_post_that_it_quotes(texts):
    post, reply = paragraphs(texts), THIRD.replace("a fifth", "a tenth")
    text = thread(post, f"<blockquote>{post}</blockquote>{paragraphs([reply])}")

    assert text.endswith(
        "\n\n".join([*texts, "> A heat pump does not make heat. It moves it from […]", reply])
    )


def test_a_quotation_that_is_altered_or_from_elsewhere_stays_whole():
    altered = FIRST.replace("three", "thirty")
    quote = f"<blockquote>{paragraphs([altered, SECOND])}</blockquote>"
    text = thread(paragraphs([FIRST]), quote + paragraphs([THIRD]), quote + paragraphs(REST))

    assert text.count(f"> {altered}\n>\n> {SECOND}") == 2


@pytest.mark.parametrize(
    ("start", "shown"),
    [
        ("# &lt;img src=x&gt; *a* [b](c)", r"\# \<img src=x> \*a\* \[b\](c)"),
        ("About 10<sup>3</sup> of <s>five</s>", "About 10<sup>3</sup> of ~~five~~"),
    ],
)
def test_a_quotation_is_never_shortened_into_something_else(start, shown):
    post = paragraphs([f"{start} {FIRST}", SECOND])
    text = thread(post, f"<blockquote>{post}</blockquote>{paragraphs([THIRD])}")

    assert f"> {shown} {FIRST}\n>\n> The cost of fitting one depends mostly on the […]" in text
