"""The structure and encodings of a message, read as forgivingly as a mail client reads them."""
