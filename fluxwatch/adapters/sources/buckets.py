"""Public S3 buckets, which need no signature."""

from functools import partial
from typing import NamedTuple
from urllib.parse import quote
from xml.etree import ElementTree

from fluxwatch.adapters.sources.store import Item, Trim
from fluxwatch.adapters.sources.web import AbsentError, ServiceError, Web


class Entry(NamedTuple):
    """One file in a bucket."""

    url: str
    name: str
    size: int
    md5: str  # empty for a file that was uploaded in parts

    def item(self, web: Web, name: str, trim: Trim) -> Item:
        """Describe how to fetch it, check it, and keep it under a name."""
        return Item(name, partial(web.download, self.url, size=self.size, md5=self.md5), trim)


def entry(web: Web, bucket: str, key: str) -> Entry:
    """Look up one file, for its size and checksum."""
    for one in listing(web, bucket, key):
        if one.url == f"{bucket}/{quote(key)}":
            return one
    raise AbsentError(f"{bucket}/{key} is not there")


def listing(web: Web, bucket: str, prefix: str) -> list[Entry]:
    """List the files whose keys start with a prefix, through all pages."""
    entries, query = [], {"list-type": "2", "prefix": prefix}
    while True:
        try:
            page = ElementTree.fromstring(web.answer(f"{bucket}/", **query).content)
            if not page.tag.endswith("ListBucketResult"):
                raise ValueError(page.tag)
            for one in page.iterfind("{*}Contents"):
                key, size, tag = (one.findtext(f"{{*}}{n}", "") for n in ("Key", "Size", "ETag"))
                md5 = "" if "-" in tag else tag.strip('"')
                entries.append(Entry(f"{bucket}/{quote(key)}", key.split("/")[-1], int(size), md5))
        except (ElementTree.ParseError, ValueError) as error:
            raise ServiceError(f"{bucket} did not answer with a list of files") from error
        if page.findtext("{*}IsTruncated") != "true":
            return entries
        if (token := page.findtext("{*}NextContinuationToken", "")) in ("", *query.values()):
            raise ServiceError(f"{bucket} did not say where its list goes on")
        query["continuation-token"] = token
