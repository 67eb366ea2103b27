"""Seeds hashed from named parts, so that adding a case changes no other."""

import hashlib
import json


def digest(*parts: object) -> str:
    """Hash JSON values to 32 hexadecimal digits."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def seed_for(seed: int, *parts: object) -> int:
    return int(digest(int(seed), *parts), 16)
