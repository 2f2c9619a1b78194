"""Values as servers and clients write them."""

import base64
import hashlib
import io
import time
import zipfile
from datetime import datetime, timezone


def iso_at(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def iso(ahead=0):
    return iso_at(time.time() + ahead)


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def content_md5(body):
    return base64.b64encode(hashlib.md5(body).digest()).decode()


def zip_of(members, method=zipfile.ZIP_DEFLATED):
    """Equal members give equal bytes, since their dates are fixed."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return packed.getvalue()
