"""The encoders, and the version that each writes in its encodings."""

VERSIONS = {"siglip2": "siglip2-1", "colour64": "colour64-1"}
"""Each changes when its vectors can no longer be compared with those that it has stored."""
