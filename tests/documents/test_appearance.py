"""What a page says by its looks: struck-out text, icons as values, and a masthead."""

import pytest

import webmagic
from tests.documents.samples import read_tables
from tests.support.documents import FILLER


def column(cell, head="", row="<tr>"):
    html = f"{head}<table><tr><th>Item<th>Value{row}<td>Mask{cell}<tr><td>Fins<td>70</table>"
    (frame,) = read_tables(html.encode(), "text/html; charset=utf-8", "")
    return frame["Value"][0], webmagic.read_page(html).text


@pytest.mark.parametrize(
    ("head", "struck"),
    [
        ("", '<span style="text-decoration: line-through">90</span>'),
        ("", '<font style="color:red;TEXT-DECORATION-LINE:underline LINE-THROUGH">90</font>'),
        ("", '<span class="text-gray-500 line-through">90</span>'),
        ("", '<span data-a-strike="true"><span>9</span>0</span>'),
        ("", '<span style="text-decoration:line-through"><s>90</s></span>'),
        ("", '<s style="text-decoration:line-through">90</s>'),
        ("<style>/* a */ @media screen{a:hover, .was{text-decoration:line-through}}</style>",
         '<span class="was">90</span>'),
    ],
)  # fmt: skip
def test_a_struck_price_is_no_part_of_the_price(head, struck):
    value, text = column(f"<td>{struck}<span>65</span>", head)
    assert value == "~~90~~65"
    assert "| ~~90~~65 |" in text
    assert "Now ~~90~~65 each" in webmagic.read_page(f"{head}<p>Now {struck}65 each</p>").text


def test_a_line_through_a_cell_a_row_or_a_paragraph_covers_all_of_it():
    style = 'style="text-decoration:line-through"'
    assert column(f"<td {style}>90<br>80")[0] == "~~90~~\n~~80~~"
    value, text = column("<td>90", row=f"<tr {style}>")
    assert value == "~~90~~"
    assert "| ~~Mask~~ | ~~90~~ |\n| Fins | 70 |" in text
    page = webmagic.read_page(f"<div {style}><p>Closed today.</p><p>Sorry.</p></div><p>Open.</p>")
    assert page.text == "~~Closed today.~~\n\n~~Sorry.~~\n\nOpen."


@pytest.mark.parametrize(
    ("head", "cell"),
    [
        ("<style>b:hover{text-decoration:line-through}</style>", "<td><b>65</b>"),
        (
            "<style>b{text-decoration:line-through}</style>",
            '<td><b style="text-decoration:none">65',
        ),
        ("<style>b!{text-decoration:line-through}</style>", "<td><b>65</b>"),
    ],
)
def test_a_rule_that_does_not_apply_strikes_nothing(head, cell):
    assert column(cell, head)[0] == 65


@pytest.mark.parametrize(
    ("icon", "value"),
    [
        ('<svg role="img" aria-label="Yes"><path d="M0 0h9"/></svg>', "Yes"),
        ("<div><svg><title>Included</title><path/></svg></div>", "Included"),
        ('<i class="fa fa-check" title="Yes"></i>', "Yes"),
        ('<span role="img" aria-label="No"></span>', "No"),
        ('<img src="a.png" aria-label="No">', "No"),
        ('<svg aria-label="cross"></svg><span class="sr-only">Not offered</span>', "Not offered"),
        ('<span class="material-icons">check</span>', "check"),
        ('<i class="fa-solid fa-xmark"></i>', "✗"),
        ('<i class="bi bi-check-lg"></i>', "✓"),
        ('<img src="a.png" alt="Yes" title="Click for more">', "Yes"),
        ('<svg aria-label="Sort"></svg> Some', "Some"),
    ],
)
def test_a_labelled_icon_is_its_cells_value(icon, value):
    found, text = column(f"<td>{icon}")
    assert found == value
    assert f"| Mask | {value} |" in text


@pytest.mark.parametrize(
    "cell", ['<td title="Value">', "<td><svg><path/></svg>", '<td><i hidden title="Yes"></i>']
)
def test_a_cell_that_shows_nothing_stays_blank(cell):
    assert "| Mask |  |" in column(cell)[1]


POST, BLOG = "Counting urchins after the storm", "Tide Pool Diary"


@pytest.mark.parametrize(
    ("title", "declared", "body"),
    [
        (f"{BLOG}: {POST}", POST, f"<h1>{BLOG}</h1><h3>{POST}</h3>"),
        (f"{POST} | {BLOG}", POST, f"<h1>{BLOG}</h1>"),
        (f"{POST} - {BLOG}", f"{POST} - {BLOG}", f"<h1>{BLOG}</h1><div>{POST}</div>"),
        (BLOG, POST, f"<h1>{BLOG}</h1><h3>{POST}</h3>"),
        (f"{BLOG}: {POST}", "", f"<h1>{BLOG}</h1><h3>{POST}</h3>"),
        (f"{POST} · {BLOG}", "", f'<h1 class="site-title">{BLOG}</h1>'),
        # Here the heading is right, and it is the tag that has the site's name.
        (f"{POST} | {BLOG}", BLOG, f"<h1>{POST}</h1>"),
        (f"{POST} | {BLOG}", "", f"<h1>{POST}</h1><div>{BLOG}</div>"),
    ],
)
def test_the_masthead_is_not_the_title(title, declared, body):
    html = f'<title>{title}</title><meta property="og:title" content="{declared}">{body}'
    page = webmagic.read_page(html + f"<p>{FILLER}</p>" * 4, "https://someone.example.org/1")
    assert page.title == POST
