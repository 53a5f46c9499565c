"""Failures that the user can act on. Each message is one line: the cause, then the next step."""


class MailguardError(Exception):
    """The base of every expected failure."""


class SourceError(MailguardError):
    """A mailbox cannot be found or read."""


class ModelError(MailguardError):
    """A model is missing, broken or cannot be written."""


class TrainingError(MailguardError):
    """The mail given is not enough to train on, or training went wrong."""


class ConfigError(MailguardError):
    """The config file says something that mailguard does not understand."""


class StateError(MailguardError):
    """The file of corrections and moves cannot be used."""
