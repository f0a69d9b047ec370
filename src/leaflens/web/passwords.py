"""Argon2id password hashes."""

import threading
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from leaflens.parallel import usable_cores
from leaflens.web.language import N_
from leaflens.web.problems import Problem

MIN_PASSWORD = 8
MAX_PASSWORD = 256

# 19 MiB and two passes: light enough for a Raspberry Pi when a whole class logs in.
_hasher = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
# More hashes at once than there are cores would take memory and gain no speed.
_slots = threading.BoundedSemaphore(usable_cores())


def hash_password(password: str) -> str:
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        message = N_("Choose a password of %(least)s to %(most)s characters.")
        raise Problem(422, "invalid_password", message, least=MIN_PASSWORD, most=MAX_PASSWORD)
    with _slots:
        return _hasher.hash(_as_bytes(password))


def password_matches(password: str, password_hash: str | None) -> bool:
    """Takes as long without a hash, so that timing does not tell which accounts exist."""
    with _slots:
        try:
            _hasher.verify(password_hash or _decoy_hash(), _as_bytes(password))
        except VerifyMismatchError:
            return False
    return password_hash is not None


@cache
def _decoy_hash() -> str:
    return _hasher.hash("no account")


def _as_bytes(password: str) -> bytes:
    # NFKC: a Chinese keyboard may type full-width letters on one day and plain ones on the next.
    return unicodedata.normalize("NFKC", password).encode("utf-8", "surrogatepass")
