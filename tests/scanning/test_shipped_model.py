from collections import Counter

from mailguard.bundle import SHIPPED, load_bundle
from mailguard.scanner import Scanner
from mailguard.sources.discovery import discover
from mailguard.training.shipped.mail_sources import MailSources


def verdicts(*folders):
    return Counter(result.judgement.verdict for result in Scanner(load_bundle(SHIPPED)).scan(discover(folders).read()))


def test_it_is_small_and_holds_no_pickle():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 25_000_000
    assert {path.suffix for path in SHIPPED.iterdir()} == {".json", ".npy", ".onnx"}


def test_it_spares_commercial_mail_that_it_never_saw(data):
    sources = MailSources(data / "mail").test
    assert not set(sources) & set(load_bundle(SHIPPED).notes["trained_on"])
    found = verdicts(*(data / "mail" / source for source in sources))
    assert found["spam"] <= 0.005 * found.total()


def test_it_tells_old_spam_from_ham(data):
    ham, spam = (verdicts(data / "mail/spamassassin/test" / label) for label in ("ham", "spam"))
    assert ham["spam"] <= 0.005 * ham.total()
    assert spam["spam"] >= 0.4 * spam.total()
    assert spam["ham"] <= 0.25 * spam.total()
