import numpy as np
import pytest
from selectolax.lexbor import LexborHTMLParser

from mailguard.bundle import SHIPPED
from sample_mail import assert_one_line_failure, rows, sample, snapshot, write_files, write_labelled, write_maildir

MARKUP = '<script>alert(1)</script><img src="https://example.org/x" onerror="alert(2)">'


@pytest.fixture
def spambase(tmp_path):
    """Spam is what says "free"."""
    random = np.random.default_rng(0)
    is_spam = np.arange(120) % 2
    shares = random.random((120, 54)) * (random.random((120, 54)) < 0.1)
    shares[:, 15] = is_spam * random.uniform(2, 9, 120)
    table = np.column_stack([shares, random.integers(1, 50, (120, 3)), is_spam])
    np.savetxt(tmp_path / "spambase.data", table, fmt="%.3g", delimiter=",")
    return tmp_path / "spambase.data"


def test_with_no_options_it_leads_with_a_sentence_and_changes_nothing(mailguard, home):
    write_maildir(home.parent / "Mail" / "INBOX", [sample(False, number) for number in range(25)])
    write_maildir(home.parent / "Mail" / "Junk", [sample(True, number) for number in range(20)])
    before = snapshot(home.parent)
    done = mailguard("eval")
    assert done.stdout.startswith("With fused you would lose "), done.stderr
    assert "5-fold cross-validation on 45 messages" in done.stdout
    assert "fold 4 of 5 done, about" in done.stderr
    assert snapshot(home.parent) == before


def test_json_has_an_object_a_method(mailguard, spambase):
    methods = ["spambase-mlp", "spambase-bayes"]
    found = rows(mailguard("eval", spambase, "--cv", 3, "--json", *(f"--method={name}" for name in methods)))
    assert [row["method"] for row in found] == methods
    assert all(0.9 < found[0][name] <= 1 for name in ("accuracy", "precision", "recall", "f1", "auc"))
    assert [sum(fold["confusion"].values()) for fold in found[1]["folds"]] == [40, 40, 40]


def test_a_model_from_a_table_judges_mail_and_tables(mailguard, spambase, tmp_path):
    model = tmp_path / "model"
    assert "Checked epo-mlp" in mailguard("train", spambase, "--model", model).stdout
    new = write_files(tmp_path / "new", [sample(False, 0), sample(True, 0, words="free lunch today and tomorrow")])
    ham, spam = rows(mailguard("scan", new, "--model", model, "--json"))
    assert ham["score"] < 0.5 < spam["score"]
    [fixed] = rows(mailguard("eval", spambase, "--model", model, "--json"))
    assert (fixed["method"], fixed["procedure"], fixed["seen"]) == ("epo-mlp", "fixed", 108)


def test_the_report_stands_alone_and_shows_mail_as_text(mailguard, tmp_path):
    mail = write_labelled(tmp_path / "mail", 4, picture=True)
    # Each is labelled both ways, so it is a mistake whatever the model says.
    for label in ("ham", "spam"):
        write_files(mail / label / "<b>folder", [sample(True, 9, words=MARKUP, sender="<i>@example.org")])
    done = mailguard("eval", mail, "--model", SHIPPED, "--report", tmp_path / "report.html")
    assert done.returncode == 0, done.stderr
    page = LexborHTMLParser((tmp_path / "report.html").read_text())
    assert all(text in page.text() for text in ("<script>alert(1)", "<b>folder", "Confusion matrix", "ROC", "Scores"))
    assert not page.css("script, link, iframe, a, i, [onerror]")
    assert all(node.attrs["src"].startswith("data:image/jpeg;") for node in page.css("[src]"))
    assert {len(figure.css("img")) for figure in page.css(".attention figure")} == {4}
    assert (tmp_path / "report.html").stat().st_mode & 0o077 == 0


def test_a_method_without_steps_gets_a_learning_curve_over_the_amount_of_data(mailguard, tmp_path):
    mail, report = write_labelled(tmp_path / "mail", 40), tmp_path / "report.html"
    done = mailguard("eval", mail, "--method", "ngram", "--from-scratch", "--by-date", "--report", report)
    assert "the oldest 56 trained and 24 newer ones tested" in done.stdout, done.stderr
    assert "Messages trained on" in report.read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--cv", "3", "--test-size", "0.3"], "Choose one"),
        (["--test-size", "30"], "between 0 and 1"),
        (["--method", "bayes"], "no method 'bayes'"),
        (["--method", "ngram"], "needs mail"),
        (["--by-date"], "dates"),
        (["--report", "no/such/folder.html"], "Cannot write the report"),
    ],
)
def test_a_request_that_cannot_be_met_is_one_line(mailguard, spambase, options, cause):
    assert_one_line_failure(mailguard("eval", spambase, *options), cause)


def test_train_refuses_a_table_that_mail_cannot_be_turned_into(mailguard, tmp_path):
    (tmp_path / "other.csv").write_text("0.5,3,1\n0.1,2,0\n" * 20)
    assert_one_line_failure(mailguard("train", tmp_path / "other.csv"), "No method can compute")
