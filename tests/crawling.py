"""Finding a site's pages by following its links, so that no list of them has to be kept."""

import html
import re
from collections import deque
from urllib.parse import parse_qsl, urljoin, urlsplit

TYPE_KEYS = "normative|desire|future|reported_speech"
# Parameters whose value picks a record, not another kind of page.
ANY_VALUE = {"name", "speaker", "group", "claim", "premise", "debater", "opponent", "next"}


def addresses_in(page, *attributes):
    """The addresses on this site that a page names in these attributes."""
    found = re.findall(rf'\b(?:{"|".join(attributes)})="([/?][^"#]*)', page)
    return list(dict.fromkeys(map(html.unescape, found)))


def kind_of(address):
    """The same for addresses that differ only in which record, or which type, they show."""
    parts = urlsplit(address)
    query = sorted((k, "" if k in ANY_VALUE else v) for k, v in parse_qsl(parts.query))
    return re.sub(rf"\d+(\.\d+)?|{TYPE_KEYS}", "*", f"{parts.path}?{query}")


def crawl(fetch, starts, most_of_one_path=6):
    """Yield an address and its page for each kind. `fetch` gives HTML, or None for a download."""
    waiting, seen, per_path = deque(starts), set(), {}
    while waiting:
        address = waiting.popleft()
        path = kind_of(urlsplit(address).path)
        is_enough = per_path.get(path, 0) >= most_of_one_path and address not in starts
        if kind_of(address) in seen or is_enough or address.startswith("/static/"):
            continue
        seen.add(kind_of(address))
        per_path[path] = per_path.get(path, 0) + 1
        if (page := fetch(address)) is not None:
            yield address, page
            waiting.extend(urljoin(address, each) for each in addresses_in(page, "href"))
