import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mailguard.authentication import Authentication, authentication
from mailguard.detectors.ngram import FIELDS, buckets
from mailguard.html_text import Link
from mailguard.message import Message, parse
from mailguard.normal_text import fold
from mailguard.sender_signals import Signal, signals_of
from mailguard.similarity import duplicate_groups
from sample_mail import letter, sample

SHOP = "Acme Shop <news@mail.acme.co.uk>"


def link(url, text="here"):
    return f'<a href="{url}">{text}</a>'


@pytest.mark.parametrize(
    ("signal", "text", "headers"),
    [
        (Signal.CONSISTENT, link("https://www.acme.co.uk/sale"), {}),
        (Signal.LINKS_ALL_ELSEWHERE, link("https://acme.co.uk@other.co.uk/"), {}),
        (Signal.LINKS_RENTED, link("https://acme.github.io/"), {}),
        (Signal.ONE_TARGET, link("https://example.net/x") + link("https://example.net/x", "unsubscribe"), {}),
        (Signal.NAME_UNRELATED, "", {"sender": "Acme Bank <x@example.net>"}),
        (Signal.NAME_DECORATED, "", {"sender": '"Acme Deals!" <news@acme.com>'}),
        (Signal.FROM_SPLIT, "", {"sender": "Acme <news@acme.com>, <x@example.net>"}),
        (Signal.TEXT_NAMES_HOME, "Thank you for shopping at Acme.", {}),
        (Signal.LINKS_NOVELTY, link("https://win.example.click/"), {}),
        (Signal.NAME_CLAIMS_DOMAIN, "", {"sender": '"help@acme.com" <x@example.net>'}),
        (Signal.COMPANY_ON_FREE_MAIL, "", {"sender": "Acme Support <x@gmail.com>"}),
        (Signal.REPLY_ELSEWHERE, "", {"Reply_To": "x@example.net"}),
        (Signal.LOOK_ALIKE_LETTERS, "", {"subject": "Your \u0430ccount"}),
        (Signal.HIDDEN_TEXT, f'Hi<div style="display:none">{"filler " * 200}</div>', {}),
        (Signal.ONLY_LINKED_PICTURE, link("https://example.net/", '<img src="https://example.net/a.png">'), {}),
    ],
)
def test_each_signal_needs_its_cause(signal, text, headers):
    assert signal in signals_of(parse(letter(text, html=True, **{"sender": SHOP} | headers)))
    assert signal not in signals_of(parse(letter("Hello", html=True, sender=SHOP)))


@pytest.mark.parametrize(
    "sender", ["Pat Quinn <pq@example.net>", "Patricia Quinn <patsy@example.net>", '"Quinn, Pat" <pjq2@example.net>']
)
def test_initials_and_nicknames_raise_nothing(sender):
    assert signals_of(parse(letter("Hello", sender=sender))) == []


def test_a_person_on_free_mail_who_shares_a_link_raises_nothing():
    assert signals_of(parse(letter("Look: https://example.net/a", sender="Jo Doe <sunny77@gmail.com>"))) == []


@pytest.mark.parametrize(
    ("reports", "expected"),
    [
        ([], Authentication.UNKNOWN),
        (["mx.example.org; dkim=none"], Authentication.UNKNOWN),
        (["mx.example.org; dkim=pass header.d=acme.co.uk"], Authentication.CONFIRMED),
        (["spf=pass (sender is acme.co.uk) smtp.mailfrom=x@example.net"], Authentication.OTHER_DOMAIN),
        (["mx.example.org; spf=none", "evil.example.net; dmarc=pass"], Authentication.NOTHING_PASSED),
        (["mx.example.org; dmarc=fail", "mx.example.org; dmarc=pass"], Authentication.FORGED),
        (["mx.example.org; spf=fail", "mx.example.org; dmarc=pass"], Authentication.FORGED),
    ],
)
def test_only_the_receiving_servers_report_counts(reports, expected):
    message = Message(headers={"authentication-results": reports}, sender_address="news@mail.acme.co.uk")
    assert authentication(message) is expected


def test_ngram_does_not_see_other_filters_or_the_date():
    plain = letter("Some words", subject="Offer")
    marked = letter(
        "Some words",
        subject="***SPAM*** Offer",
        X_Spam_Flag="YES",
        X_Bogosity="Spam",
        X_Gmail_Labels="Spam",
        X_Rspamd_Action="reject",
        X_Microsoft_Antispam="BCL:9",
        Status="RO",
        Date="Mon, 14 Dec 2026 12:00:00 +0000",
    )
    for field in FIELDS.values():
        assert field(parse(plain)) == field(parse(marked))


def test_disguised_words_fold_to_plain_ones():
    assert fold("𝐅𝐑𝐄𝐄 ca\u200bsh\n\n ９9") == b"free cash 00"


def test_near_duplicates_share_a_group():
    first = sample(True, 0)
    messages = [parse(raw) for raw in (first, sample(True, 1), first + b"Ref 7\n")]
    assert duplicate_groups(messages).tolist() == [0, 1, 0]


@settings(derandomize=True, deadline=None)
@given(st.text(), st.text(), st.text())
def test_features_take_any_text(one, other, third):
    headers = {name: [third] for name in ("from", "to", "reply-to", "authentication-results", "received")}
    message = Message(headers, one, other, f"{one}@{third}", other, links=[Link(f"http://{third}", one)])
    assert len(set(found := signals_of(message))) == len(found)
    for field in FIELDS.values():
        assert len(buckets(field(message))) <= len(field(message))
