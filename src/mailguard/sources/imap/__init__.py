"""IMAP accounts, on imapclient. Its dicts, byte strings and exceptions stay inside this package."""
