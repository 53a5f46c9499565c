"""How much of one message is read. Each limit lies above what real mail has; docs/mail-formats.md lists them."""

# Providers accept up to 150 MB of attachments, which base64 makes 205 MB.
MAX_MESSAGE_BYTES = 256_000_000
TOO_LARGE = f"the message is larger than {MAX_MESSAGE_BYTES // 10**6} MB"
MAX_HEADER_BYTES = 1_000_000
MAX_ALL_HEADER_BYTES = 10_000_000
# The library takes quadratic time over one field's encoded words. This holds 800 recipients.
MAX_FIELD_BYTES = 32_000
MAX_PARTS = 2_000
# Each forwarding adds two or three levels.
MAX_NESTING = 50
# Of all text and HTML parts together. Gmail clips a message at 102 KB.
MAX_TEXT_BYTES = 5_000_000
# Of all pages of a message. Nested as deeply as they can be, this many take a second or two.
MAX_TAGS = 20_000
MAX_LINKS = 10_000
MAX_PICTURES = 200
MAX_PICTURE_BYTES = 100_000_000
# Phones take 200 megapixels, as plain JPEG, which is decoded at an eighth of its width.
MAX_JPEG_PIXELS = 250_000_000
# Every other kind is held whole, at four bytes a pixel. A phone's longest screenshot has about 45 megapixels.
MAX_BITMAP_PIXELS = 64_000_000
# libwebp and Pillow hold four copies.
MAX_WEBP_PIXELS = 25_000_000
MAX_FRAMES = 1_000
MAX_ANIMATION_PIXELS = 100_000_000
# Of all pictures of a message, with plain JPEG counting an eighth.
MAX_MESSAGE_PIXELS = 500_000_000
MAX_PDF_BYTES = 100_000_000
# For reading the words in one message's pictures and PDFs, which takes about a second and 250 MB.
MAX_READING_SECONDS = 20
MAX_READING_BYTES = 2_000_000_000
