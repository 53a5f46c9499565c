import pytest

from mailguard.html_text import Link
from mailguard.message import parse_unguarded


def read(html):
    return parse_unguarded(b"Content-Type: text/html\n\n" + html.encode())


def test_blocks_separate_words_and_inline_tags_do_not():
    page = read("<title>no</title><style>p{}</style><p>Vi<b></b>ag<!-- x -->r&#97;</p><div>now<br>cheap</div><![odd[")
    assert page.text.split() == ["Viagra", "now", "cheap"]


def test_links_keep_their_text():
    assert read('<a href=" https://example.net/?a&amp;b ">Your <b>bank</b></a>').links == [
        Link("https://example.net/?a&b", "Your bank")
    ]


@pytest.mark.parametrize(
    "html",
    [
        '<div style="DISPLAY : None !important;display:block">filler</div>',
        "<div hidden><p>filler</p></div>",
        '<span style="opacity:0.0">filler</span>',
        '<span style="visibility:hidden"><b style="font-size:20px">filler</b></span>',
        '<span style="font-size:0">filler</span>',
        '<span style="font: 0/0 a">filler</span>',
        '<div style="font-size: 1px"><p style="font-size:100%">filler</p></div>',
        '<style>.a, .b { display: none }</style><p class="b">filler</p>',
    ],
)
def test_hidden_text_is_kept_apart(html):
    page = read(f"{html}<p>offer</p>")
    assert (page.text, page.hidden_text) == ("offer", "filler")


@pytest.mark.parametrize(
    "html",
    [
        '<div style="font-size:0"><div style="font-size:14px"><p>offer</p></div></div>',
        '<div style="font-size:0"><font size=3>offer</font></div>',
        '<style>.column{font-size:14px}</style><div style="font-size:0"><p class=column>offer</p></div>',
        '<div style="visibility:hidden"><p style="visibility:visible">offer</p></div>',
        '<p style="display:none;display:block">offer</p>',
        '<p style="/* ;display:none; */">offer</p>',
        '<p style="font-size:0.9em;opacity:0.8;text-decoration:none">offer</p>',
        '<p style="font-size:10px">offer</p>',
        "<style>@media print{.a{display:none}}</style><p class=a>offer</p>",
        "<style>.a{display:none} @media screen{.a{display:block}}</style><p class=a>offer</p>",
        "<style>.a{display:none} .b{display:block}</style><p class='a b'>offer</p>",
        "<style>.b{display:block!important}</style><p class=b style='display:none'>offer</p>",
    ],
)
def test_text_that_only_looks_hidden_is_visible(html):
    assert (read(html).text, read(html).hidden_text) == ("offer", "")


@pytest.mark.parametrize(
    "filler",
    [
        "<div>" * 30_000,
        "<p>" + "".join(f"<b id={number}>" for number in range(1500)) + "<p> " * 1500,
        "<p " + " ".join(f"a{number}" for number in range(30_000)) + ">",
        "<a " * 199 + 'x="' + "y" * 100_000 + '">',
        "<select>" + "<option selected>" * 5000 + "</select>",
    ],
    ids=["nesting", "reopened tags", "attributes", "tags in a tag", "options"],
)
def test_a_page_too_costly_to_parse_is_still_read(filler):
    page = read(f'{filler}<a href="https://example.net/">of<b>f</b>&#{"0" * 5000}101;r</a>')
    assert (page.text, page.links[0].url) == ("offer", "https://example.net/")
    assert "too complex" in page.problems[0]
