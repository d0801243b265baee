"""Tag schemes such as IOB2 and BIOES: encoding, decoding, detection and validation."""
