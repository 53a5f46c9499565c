"""Opening and closing a verified, logged-in connection, and naming what goes wrong on it."""

import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from imapclient import IMAPClient, SocketTimeout

from mailguard.config import Account
from mailguard.errors import AccountError, MailguardError, RefusedError, UnavailableError, UnreachableError
from mailguard.sources.imap.credentials import Credentials

_TIMEOUT = SocketTimeout(connect=30, read=120)

# What Python makes of such bytes in an argument or the environment.
_UNDECODED = re.compile("[\udc80-\udcff]")
# Microsoft's wording, after NO or BAD.
_THROTTLED = re.compile(r"Backoff Time: (\d+) milliseconds", re.IGNORECASE)
_NOT_CONNECTED = "authenticated but not connected"
# The codes are RFC 5530's, and Gmail's THROTTLED. imapclient reports a hang-up during login as a wrong login.
_PASSING = re.compile(r"\[(UNAVAILABLE|INUSE|THROTTLED)\]|too many .*connections|socket error|=> ", re.IGNORECASE)


@contextmanager
def connect(credentials: Credentials) -> Iterator[IMAPClient]:
    """Ends with LOGOUT or by hanging up. Never with CLOSE, which would purge the open folder."""
    account = credentials.account
    context = _tls_context(account)
    secret = credentials.secret()
    if _UNDECODED.search(account.user + secret):
        raise AccountError("The user name or password is not UTF-8 text. Set it again in that encoding.")
    with plain_errors(credentials, "the connection"):
        client = IMAPClient(account.host, account.port, ssl=not account.starttls, ssl_context=context, timeout=_TIMEOUT)
    # imapclient has every line and body formatted for its debug log, the login among them.
    client._imap.debug = 0
    try:
        with plain_errors(credentials, "STARTTLS"):
            if account.starttls:
                client.starttls(context)
        _log_in(client, credentials, secret)
        yield client
        with suppress(IMAPClient.Error, OSError):
            client.logout()
    finally:
        with suppress(OSError):
            client.shutdown()


@contextmanager
def plain_errors(credentials: Credentials, request: str) -> Iterator[None]:
    """Turns the library's exceptions into ours. They are not chained, since they may quote the secret."""
    try:
        yield
    except (IMAPClient.Error, OSError) as error:
        raise _explained(error, credentials, request) from None


def _explained(error: Exception, credentials: Credentials, request: str) -> MailguardError:
    host = credentials.account.host
    said = credentials.hidden_in(re.sub(r"""\[?\bb(['"])(.*)\1\]?""", r"\2", str(error))).rstrip(". ")
    if isinstance(error, ssl.SSLCertVerificationError):
        return AccountError(
            f"The certificate of {host} cannot be trusted: {error.verify_message}. "
            "Check the host's name, or give the server's own authority with --ca-file."
        )
    if isinstance(error, ssl.SSLError) and error.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
        return AccountError(f"{host} does not speak TLS on this port. Check --port, or try --starttls.")
    if throttled := _THROTTLED.search(said):
        return UnavailableError(f"{host} is throttling this account. Try again later.", int(throttled[1]) / 1000)
    if _NOT_CONNECTED in said:
        return UnavailableError(
            f"{host} took the login but will not open the mailbox. "
            "Check that IMAP is switched on for the account, and close other mail programs."
        )
    if isinstance(error, IMAPClient.ReadOnlyError):
        return RefusedError(f"{host} refused {request}: {said}. Ask its administrator for write access.")
    if isinstance(error, OSError | IMAPClient.AbortError) or _PASSING.search(said):
        kind = UnreachableError if request == "the connection" else UnavailableError
        return kind(f"The connection to {host} failed: {said}. Check host, port and network, and run again.")
    if re.search("quota", said, re.IGNORECASE):
        return RefusedError(f"{host} refused {request}: {said}. Empty Junk or Trash to make room, and run again.")
    if request == "the login":
        advice = (
            "token command" if credentials.account.token_command else "password (many providers want an app password)"
        )
        return AccountError(f"{host} refused the login: {said}. Check the user name and the {advice}.")
    return RefusedError(f"{host} refused {request}: {said}. Check the account in your mail program, and run again.")


def _tls_context(account: Account) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=account.ca_file)
    except OSError as error:
        raise AccountError(f"Cannot use {account.ca_file}: {error.strerror}. Name a PEM certificate file.") from error


def _log_in(client: IMAPClient, credentials: Credentials, secret: str) -> None:
    user = credentials.account.user
    with plain_errors(credentials, "the login"):
        if credentials.account.token_command:
            client.oauth2_login(user, secret)
        elif (user + secret).isascii() and (user + secret).isprintable():
            client.login(client._imap._quote(user), secret)  # imaplib quotes the password only
        else:
            client.plain_login(user, secret)
