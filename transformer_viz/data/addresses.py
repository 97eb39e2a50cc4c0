"""Whether a translation kept a sentence's web addresses, e-mail addresses and file names."""

import re
from string import digits

# A dot between two names. "e.g.", "U.S.", "3.50" and "here.Then" have none.
_ADDRESS = re.compile(r"(?:[a-z]+://)?[\w@./-]*\w{2}\.[a-z][a-z\d]{1,7}\b(?:/[\w./?=&%#-]*\w)?", re.ASCII)
_HAN = re.compile(r"[\u4e00-\u9fff]")


def lost_addresses(source: str, translation: str) -> list[str]:
    kept = _ADDRESS.findall(translation)
    if _HAN.search(translation):  # no space parts an address from a number there, as in 打开notes.txt3次
        kept += [form for found in kept for form in (found.lstrip(digits), found.rstrip(digits))]
    return [address for address in dict.fromkeys(_ADDRESS.findall(source)) if address not in kept]
