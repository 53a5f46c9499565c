"""A spam filter for mbox, Maildir and IMAP that runs on your own machine."""
