"""Mailboxes and files -> `Mail`, streamed and read-only."""
