import pytest

from webmagic.text.markdown import LINK, address_of, rendered
from webmagic.text.marked_up import from_markdown


@pytest.mark.parametrize(
    ("written", "label", "address"),
    [
        ("[a](https://example.org/x_(y))", "a", "https://example.org/x_(y)"),
        ("[a [1]](<https://example.org/x y> 'title')", "a [1]", "https://example.org/x y"),
        ('![a]( https://example.org/x\\_y "title" )', "a", "https://example.org/x_y"),
    ],
)
def test_a_link_is_found_and_rendered_by_one_rule(written, label, address):
    assert address_of(LINK.fullmatch(written)) == address
    assert rendered(f"See {written}.").text == f"See {label}."


def test_a_remark_after_a_reference_is_no_link():
    assert rendered("Known [2](but see below).").text == "Known [2](but see below)."


def test_a_snippet_loses_links_and_images_whose_addresses_hold_spaces():
    excerpt = "![A chart](cost chart.png) See [the report](https://example.org/annual report.pdf)."
    assert from_markdown(excerpt) == "See the report."
