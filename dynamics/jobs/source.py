"""Which code this is. Workers and resumed calls must have the same, to give the same answer."""

from topo.runtime.sources import digest_at_import, source_digest

_PACKAGES = "topo", "dynamics"
LOADED_SOURCE = ".".join(map(digest_at_import, _PACKAGES))


def installed_source() -> str:
    """Digest both packages as they are on disk now, from where more of them may yet be loaded."""
    return ".".join(map(source_digest, _PACKAGES))
