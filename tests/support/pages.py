"""Report pages of traffic that a test makes up, and the data inside a page."""

import json
import re

from support.capture_file import CaptureWriter
from support.program import ofcap


def message(start, body=b"", *headers):
    content = body.encode() if isinstance(body, str) else body
    head = "\r\n".join([start, *headers, f"Content-Length: {len(content)}", "", ""])
    return head.encode("latin-1") + content


def exchange(target, answer="", *headers, method="GET", body="", status=200, sent=()):
    return (message(f"{method} {target} HTTP/1.1", body, *sent),
            message(f"HTTP/1.1 {status} Reason", answer, *headers))


def write_capture(folder, *connections):
    """Each connection is a list of exchanges."""
    with CaptureWriter(folder / "raw" / "visit.ofcap") as capture:
        for exchanges in connections:
            capture.conversation(*exchanges)
    return capture.path


def write_page(folder, *connections):
    page = folder / "report.html"
    ofcap("report", write_capture(folder, *connections), "--dir", folder, "-o", page)
    return page


def embedded(page):
    """The page's records of transactions."""
    blocks = page.read_text().split('<script type="application/json" class="transactions">')[1:]
    return [record for block in blocks for record in json.loads(block.partition("</script>")[0])]


def embedded_verdict(page):
    """What the page of a check or a replay holds of it as a whole."""
    pattern = r'<script type="application/json" id="summary">(.*?)</script>'
    return json.loads(re.search(pattern, page.read_text(), re.DOTALL)[1])["replay"]
