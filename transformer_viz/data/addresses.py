"""Whether a translation kept a sentence's web addresses, e-mail addresses and file names."""

import re

# A dot between two names. "e.g.", "U.S.", "3.50" and "here.Then" have none.
_ADDRESS = re.compile(r"(?:[a-z]+://)?[\w@./-]*\w{2}\.[a-z][a-z\d]{1,7}\b(?:/[\w./?=&%#-]*\w)?", re.ASCII)


def lost_addresses(source: str, translation: str) -> list[str]:
    kept = _ADDRESS.findall(translation)
    return [address for address in dict.fromkeys(_ADDRESS.findall(source)) if address not in kept]
