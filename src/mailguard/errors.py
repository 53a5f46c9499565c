"""Failures that the user can act on. Each message is one line: the cause, then the next step."""


class MailguardError(Exception):
    """The base of every expected failure."""


class SourceError(MailguardError):
    """A mailbox cannot be found or read."""


class ModelError(MailguardError):
    """A model is missing, broken or cannot be written."""


class TrainingError(MailguardError):
    """The mail given is not enough to train on, or training went wrong."""


class EvaluationError(MailguardError):
    """The data cannot be divided or reported as asked."""


class ConfigError(MailguardError):
    """The config file says something that mailguard does not understand."""


class StateError(MailguardError):
    """The file of corrections and moves cannot be used."""


class AccountError(MailguardError):
    """An IMAP account cannot be used until the user changes something."""


class RefusedError(MailguardError):
    """A server or file system would not do what it was asked."""


class UnavailableError(MailguardError):
    """A failure that time may mend. `wait` is the pause in seconds that the server asked for, if any."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


class UnreachableError(UnavailableError):
    """No IMAP server answered at all."""
