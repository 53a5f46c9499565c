"""How much of one message is read. Each limit lies above what real mail has; docs/mail-formats.md lists them."""

# Providers accept up to 150 MB of attachments, which base64 makes 205 MB.
MAX_MESSAGE_BYTES = 256_000_000
TOO_LARGE = f"the message is larger than {MAX_MESSAGE_BYTES // 10**6} MB"
MAX_HEADER_BYTES = 1_000_000
MAX_PARTS = 2_000
# Each forwarding adds two or three levels.
MAX_NESTING = 50
# Of all text and HTML parts together. Gmail clips a message at 102 KB.
MAX_TEXT_BYTES = 5_000_000
MAX_LINKS = 10_000
MAX_PICTURES = 200
