"""The sizes past which a file is refused, so that reading needs bounded memory."""

MAX_RECORD_LENGTH = 50_000_000
MAX_HEADER_LENGTH = 100_000

RECORD_TOO_LONG = f"is longer than the limit of {MAX_RECORD_LENGTH:,} bases. Cut it into the pieces to be labelled."
HEADER_TOO_LONG = f"is longer than the limit of {MAX_HEADER_LENGTH:,} characters. Shorten it."
