import numpy as np
import pytest

from mailguard.errors import SourceError
from mailguard.sources.tables import is_table, read_table
from mailguard.training.tables import suited_method
from mailguard.training.word_tables import counts_substrings
from sample_mail import sample, write_mbox

PLAIN = "free,total,label\n0.5,1028,1\n0,7,0\n2.25,40,1\n"
FORMS = {
    "plain": PLAIN,
    "windows": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "old mac": PLAIN.replace("\n", "\r"),
    "tabs": PLAIN.replace(",", "\t"),
    "spaces": PLAIN.replace(",", "  "),
    "spaces after commas": PLAIN.replace(",", ", "),
    "decimal commas": "sep=;\nfree;total;label\n0,5;1.028;1\n0;7;0\n2,25;40;1\n",
    "quoted decimal commas": 'free,total,label\n"0,5",1028,1\n0,7,0\n"2,25",40,1\n',
    "thousands": 'free,total,label\n0.5,"1,028",1\n0,7,0\n2.25,40,1\n',
    "title and empty rows": "Mail of 2026,,\n\nfree,total,label\n0.5,1028,1\n,,\n0,7,0\n2.25,40,1\n\n",
    "units": "free,total,label\n%,-,-\n0.5,1028,1\n0,7,0\n2.25,40,1\n",
    "margins": ",free,total,label,\n,0.5,1028,1,\n,0,7,0,\n,2.25,40,1,\n",
    "labels in words": "free,total,label\n0.5,1028,Spam\n0,7,ham\n2.25,40,TRUE\n",
    "label first": "label,free,total\n1,0.5,1028\n0,0,7\n1,2.25,40\n",
    "row names": "name,free,total,label\nEmail 1,0.5,1028,1\nEmail 2,0,7,0\nEmail 3,2.25,40,1\n",
    "row numbers": ",free,total,label\n0,0.5,1028,1.0\n1,0,7,0.0\n2,2.25,40,1.0\n",
    "row numbers with separators": "n;free;total;label\n999;0,5;1028;1\n1.000;0;7;0\n1.001;2,25;40;1\n",
    "names in capitals": PLAIN.upper(),
    "two files joined": "free,total,label\n0.5,1028,1\nfree,total,label\n0,7,0\n2.25,40,1\n",
}


def table_of(folder, content):
    (folder / "table.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(folder / "table.csv")


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(tmp_path, form):
    table = table_of(tmp_path, FORMS[form])
    assert table.columns == ["free", "total"]
    assert table.values.tolist() == [[0.5, 1028], [0, 7], [2.25, 40]]
    assert table.is_spam.tolist() == [True, False, True]


@pytest.mark.parametrize("above", ["", "Spambase\n", "0,1,2\n"])
def test_without_names_no_row_is_lost(tmp_path, above):
    assert table_of(tmp_path, above + PLAIN.partition("\n")[2]).values[:, 1].tolist() == [1028, 7, 40]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PLAIN.replace("1028", "n/a"), "line 2: 'n/a' in column 2 is no number"),
        (PLAIN.replace("1028", ""), "line 2: the empty cell in column 2"),
        (PLAIN.replace("1028", "1e60"), "line 2: '1e60' in column 2 is too large"),
        (PLAIN.replace("7,0", "7,maybe"), "line 3: 'maybe' is no label"),
        ("0.5,1028,2\n0,7,0\n", "line 1: '2' is no label"),
        (PLAIN + "1,1\n", "line 5: most rows have 3 cells"),
        ("a;b;label\n1.234;5;1\n2;6;0\n", "line 2: '1.234' in column 1 could have decimals or thousands"),
        ("a;b;label\n0.5;0,5;1\n0.25;6;0\n", "line 2: '0,5' in column 2 lacks the others' decimal mark"),
        (PLAIN.replace("total", "free"), "two columns named 'free'"),
        (PLAIN.encode("utf-16"), "CSV UTF-8"),
        ("text,label\nHello there,ham\n", "rows of numbers"),
        ("", "rows of numbers"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, content, cause):
    with pytest.raises(SourceError, match=cause):
        table_of(tmp_path, content)


def test_a_table_is_told_from_mail_without_an_extension(tmp_path):
    (tmp_path / "numbers").write_text(PLAIN)
    assert is_table(tmp_path / "numbers")
    assert not is_table(write_mbox(tmp_path / "inbox", [sample(False, 0)]))
    assert not is_table(tmp_path)


def test_the_papers_tables_find_their_methods(data):
    spambase, emails = (read_table(data / "tables" / name) for name in ("spambase.data", "emails.csv"))
    assert (spambase.values.shape, spambase.is_spam.sum(), suited_method(spambase)) == ((4601, 57), 1813, "epo-mlp")
    assert (emails.values.shape, emails.is_spam.sum(), suited_method(emails)) == ((5172, 3000), 1500, "dnn-cnn")
    assert counts_substrings(emails)


def test_whole_word_counts_are_not_taken_for_substrings(tmp_path):
    words = ["the", "he", "e", "h", "t", "then", "hen", "there", "here", "her"]
    counts = np.random.default_rng(0).poisson(1, (30, len(words) + 1)).clip(0, 1)
    table = table_of(tmp_path, "\n".join(",".join(map(str, row)) for row in [[*words, "label"], *counts]))
    assert suited_method(table) == "dnn-cnn"
    assert not counts_substrings(table)
