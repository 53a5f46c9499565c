"""What each spamd command does with its message."""

from mailguard.delivery.protocol import Request, RequestError, Verb, reply_head
from mailguard.delivery.rating import REQUIRED_POINTS, Rating
from mailguard.delivery.splice import head_length, splice
from mailguard.learning import forget, learn
from mailguard.message import parse
from mailguard.scanner import Scanner
from mailguard.state import open_state


def judge(request: Request, raw: bytes, scanner: Scanner) -> tuple[bytes, bytes]:
    """The reply's head and body."""
    rating = Rating.of(raw, scanner)
    body = _body(request.verb, raw, rating)
    words = ("No", "Yes") if request.verb is Verb.REPORT_IFSPAM else ("False", "True")
    headers = {"Spam": f"{words[rating.is_spam]} ; {rating.points:.1f} / {REQUIRED_POINTS:.1f}"}
    if request.verb is Verb.CHECK:
        return reply_head(headers), body
    length = {"Content-length": str(len(body))}
    if request.version >= (1, 3):
        return reply_head(length | headers), body
    # Older clients take one header only.
    return reply_head(length if request.verb in (Verb.PROCESS, Verb.HEADERS) else headers), body


def tell(request: Request, raw: bytes) -> bytes:
    """Learn or forget. There is nobody to report to, so `remote` is never done."""
    sets, removes = ("local" in request.headers.get(name, "") for name in ("set", "remove"))
    label = request.headers.get("message-class")
    if sets and (removes or label not in ("spam", "ham")):
        raise RequestError("TELL needs either Remove, or Set with a Message-class of spam or ham")
    # An error for a message that cannot be read would end isbg's whole run, every time.
    if not (sets or removes) or not (message := parse(raw)).scorable:
        return reply_head({})
    with open_state(create=sets) as state:
        changed = learn(state, message, is_spam=label == "spam") if sets else forget(state, message)
    return reply_head({"DidSet" if sets else "DidRemove": "local"} if changed else {})


def _body(verb: Verb, raw: bytes, rating: Rating) -> bytes:
    match verb:
        case Verb.PROCESS:
            return splice(raw, rating.fields())
        case Verb.HEADERS:
            return splice(raw[: head_length(raw)], rating.fields())
        case Verb.SYMBOLS:
            return rating.rules.encode()
        case Verb.REPORT | Verb.REPORT_IFSPAM if verb is Verb.REPORT or rating.is_spam:
            return rating.report().encode()
    return b""
