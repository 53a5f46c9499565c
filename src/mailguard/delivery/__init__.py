"""Judging mail as it is delivered: header tagging, and the spamd protocol."""
