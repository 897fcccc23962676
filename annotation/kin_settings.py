"""The settings of `kin`."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class KinSettings:
    """What is None has the value that was fitted to the corpus."""

    s: int = 128
    """Neighbours."""
    c: float | None = None
    """The walk's probability of restarting. At 1 there is no walk."""
    threshold: float | None = None
    """The least probability of a tag."""
    m: int = 12
    """The most tags that one photo gets."""
    reject: float | None = None
    """A photo with less confidence is rejected."""
