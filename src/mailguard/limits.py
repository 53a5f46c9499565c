"""How much of one message is read. Each limit lies above what real mail has; docs/mail-formats.md lists them."""

# Providers accept up to 150 MB of attachments, which base64 makes 205 MB.
MAX_MESSAGE_BYTES = 256_000_000
TOO_LARGE = f"the message is larger than {MAX_MESSAGE_BYTES // 10**6} MB"
