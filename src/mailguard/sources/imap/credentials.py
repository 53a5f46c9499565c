"""Where an account's secret comes from. No message raised here holds the secret or a command's text."""

import os
import re
import subprocess
from collections.abc import Callable

from mailguard.config import Account
from mailguard.errors import AccountError, UnavailableError

PASSWORD_VARIABLE = "MAILGUARD_PASSWORD"
_KEYRING_SERVICE = "mailguard"
# Longer than any response code.
_BASE64 = re.compile(r"[A-Za-z0-9+/]{24,}=*")


class Credentials:
    """A password is found once and kept. A token soon expires, so its command runs at every connect."""

    def __init__(self, account: Account, prompt: Callable[[], str] | None = None) -> None:
        self.account = account
        self._prompt = prompt
        self._secret = ""
        self.was_typed = False

    def secret(self) -> str:
        if self.account.token_command:
            try:
                self._secret = _first_line(self.account.token_command, "token")
            except AccountError as error:
                if self._secret:  # it has worked before, and it needs the network just as we do
                    raise UnavailableError(str(error)) from None
                raise
        elif not self._secret:
            self._secret = self._password()
        return self._secret

    def hidden_in(self, text: str) -> str:
        """Some servers repeat what they refuse: LOGIN with its backslashes, or AUTHENTICATE's base64."""
        if len(letters := self._secret.replace("\\", "")) > 3:
            text = re.sub(r"\\*".join(map(re.escape, letters)), "***", text)
        return _BASE64.sub(lambda run: run[0] if run[0].islower() else "***", text)  # lower case is a help page's URL

    def remember(self) -> bool:
        """Put the password in the system keyring. False if there is none that works."""
        import keyring

        try:
            keyring.set_password(_KEYRING_SERVICE, self.account.address, self._secret)
        except Exception:  # back ends let their own D-Bus and system errors through
            return False
        return True

    def _password(self) -> str:
        if self.account.password_command:
            return _first_line(self.account.password_command, "password")
        if password := os.environ.get(PASSWORD_VARIABLE) or self._from_keyring():
            return password
        if self._prompt:
            self.was_typed = True
            return self._prompt()
        raise AccountError(
            f"There is no password for {self.account.address}. Give --password-command, set {PASSWORD_VARIABLE}, "
            "or run `mailguard imap` in a terminal."
        )

    def _from_keyring(self) -> str | None:
        import keyring

        try:
            return keyring.get_password(_KEYRING_SERVICE, self.account.address)
        except Exception:  # as in `remember`
            return None


def _first_line(command: str, kind: str) -> str:
    """Its standard error is left to the terminal, where gpg and the like ask their questions."""
    done = subprocess.run(command, shell=True, stdout=subprocess.PIPE, check=False)
    line = done.stdout.decode(errors="replace").split("\n")[0].removesuffix("\r")
    if done.returncode or not line:
        outcome = f"ended with status {done.returncode}" if done.returncode else "printed nothing"
        raise AccountError(f"The {kind} command {outcome}. Run it by hand and see that it prints the {kind}.")
    return line
