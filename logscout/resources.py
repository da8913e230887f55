"""Finds the data folders, which a wheel holds inside the package and a checkout beside it."""

from pathlib import Path


def data_folder(name: str) -> Path:
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def sources_digest(*parts: str) -> str:
    """Differs whenever the package's source in those files or folders does."""
    import hashlib

    digest = hashlib.sha256()
    for part in parts:
        place = Path(__file__).parent / part
        for path in sorted(place.rglob("*.py")) if place.is_dir() else [place]:
            digest.update(path.read_bytes())
    return digest.hexdigest()
