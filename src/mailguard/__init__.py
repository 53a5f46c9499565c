"""A spam filter for mbox, Maildir and IMAP that runs on your own machine."""

import os

# ONNX Runtime otherwise stores a device ID and reports its use to Microsoft. It reads this when it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
