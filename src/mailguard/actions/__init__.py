"""Plan -> journal -> move, and undo: the same for an IMAP account and for Maildirs."""
