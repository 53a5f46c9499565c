"""Removing what tells a public message's source, and so its label, by accident."""

import re
from dataclasses import replace

from mailguard.message import Message

_SUBJECT_TAGS = re.compile(r"^(?:\s*(?:(?:re|fwd?|aw|rv)\s*:|\[[^\]]{1,40}\]))+", re.IGNORECASE)
_LIST_FOOTER = re.compile(
    r"^(?:_{20,}|-{10,} next part|You received this message because you are subscribed to the Google).*",
    re.MULTILINE | re.DOTALL,
)
_QUOTATION = re.compile(r"^[ \t]*>.*\n?|^.{0,200}(?:wrote|escribió|writes):\s*$", re.MULTILINE)
# Links and addresses are invented in some sets and scrubbed in others. The years date a set.
_PLACEHOLDER = re.compile(
    r"\b(?:https?|hxxps?) ?: ?/ ?/\S*|(?<!\S)\S{1,80}@\S+|(?<!\S)\S{0,80}example\.\w\S*"
    r"|\[removed\]|\bredacted\b|\benron\b",
    re.IGNORECASE,
)
_SPACE_BEFORE_MARK = re.compile(r" ([.,!?:;%)])|([($]) | (['/-]) ")
_SCRUBBED_ADDRESS = re.compile(r"phishing@pot|redacted|\[removed\]", re.IGNORECASE)
_LIST_HEADERS = ("list-post", "to", "reply-to", "authentication-results")
_KEPT_CHARACTERS = 8000


def wording_only(message: Message, source: str) -> Message:
    """The message as the text detectors should learn it: no headers, since those differ by source."""
    subject, text = message.subject, re.sub(r"[^\S\n]+", " ", message.text)
    text = re.sub(r"\s{2,}", "\n", text)[:_KEPT_CHARACTERS]
    if source.startswith("lists/"):
        subject, text = _SUBJECT_TAGS.sub("", subject), _QUOTATION.sub("", _LIST_FOOTER.sub("", text))
    if source == "enron":
        subject, text = (_SPACE_BEFORE_MARK.sub(r"\1\2\3", split) for split in (subject, text))
    return Message(subject=_PLACEHOLDER.sub("", subject), text=_PLACEHOLDER.sub("", text))


def as_sent_directly(message: Message, source: str) -> Message:
    """List mail without the list's marks, so that it stands in for mail from one person to another."""
    if not source.startswith("lists/"):
        return message
    dropped = (
        (*_LIST_HEADERS, "from") if " via " in message.sender_name or not message.sender_address else _LIST_HEADERS
    )
    bare = wording_only(message, source)
    return replace(
        message,
        headers={name: values for name, values in message.headers.items() if name not in dropped},
        subject=bare.subject,
        text=bare.text,
        links=[link for link in message.links if link.url in _LIST_FOOTER.sub("", message.text)],
    )


def unscrubbed(message: Message) -> Message:
    """A From address that the collector overwrote is taken as absent, not as a fault of the sender."""
    if not _SCRUBBED_ADDRESS.search(message.header("from")):
        return message
    headers = {name: values for name, values in message.headers.items() if name != "from"}
    return replace(message, headers=headers, sender_name="", sender_address="")
