"""A header block's decoded fields, by name."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from fast_mail_parser import ParseError

from mailguard.mime.headers import by_name, read_fields

# All that a scan with the shipped model asks for. Decoding the rest too would cost it a twelfth of its time.
_USUAL = frozenset(
    {"content-type", "content-transfer-encoding", "content-disposition", "from", "to", "reply-to", "subject"}
    | {"date", "message-id", "list-post", "authentication-results"}
)
_USUAL_FIELD = re.compile(rb"\n(?i:%b):.*+(?:\n[ \t].*+)*+" % "|".join(_USUAL).encode())
# Stores and clients write these. They differ between copies of one message, and some give its folder away.
_STORE_FIELDS = frozenset(
    {"status", "x-status", "x-keywords", "x-uid", "x-uidl", "x-imap", "x-imapbase", "x-tuid", "content-length", "lines"}
    | {"x-mozilla-status", "x-mozilla-status2", "x-mozilla-keys", "x-account-key", "x-gmail-labels", "x-gm-thrid"}
)


class Fields(Mapping[str, list[str]]):
    """Names are in lower case. The unusual fields are decoded when the first of them is asked for."""

    def __init__(self, block: bytes) -> None:
        """Raises ParseError where the library refuses the block."""
        usual = read_fields((b"".join(_USUAL_FIELD.findall(b"\n" + block)) + b"\n")[1:])
        self.file_name = usual.filename
        self._block, self._usual = block, by_name(usual)

    def __getitem__(self, name: str) -> list[str]:
        return (self._usual if name in _USUAL else self._all)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    def __bool__(self) -> bool:
        return bool(self._usual or self._all)

    @cached_property
    def _all(self) -> dict[str, list[str]]:
        try:
            found = by_name(read_fields(self._block))
        except ParseError:
            return self._usual
        return {name: values for name, values in found.items() if name not in _STORE_FIELDS} | self._usual
