import urllib.parse
from urllib.parse import parse_qs, parse_qsl, quote, quote_plus, unquote, unquote_plus, urlencode, urljoin, urlparse


def show(attempt):
    try:
        print(repr(attempt()))
    except Exception as error:
        print(type(error).__name__, error)


for text in ["HTTPS://u:p@Good.com@Evil.net:8080/a;b?q=1#f", " //[::1]:80", "mailto:a@b", "a/b?c", "file:///x\n", ""]:
    url = urlparse(text)
    print(url, url.hostname, url.port, url.username, url.password, url.geturl(), url[1], len(url), url == tuple(url))
    print(urllib.parse.urlsplit(text), urllib.parse.urldefrag(text), url._replace(query="x").geturl(), url._asdict())
    print(urllib.parse.urlunparse(url), urllib.parse.urlunsplit(urllib.parse.urlsplit(text)))
for text in ["http://[::1", "http://[a]", "http://a:b", "http://a:65536", "http://a\uff0fb"]:
    show(lambda: urlparse(text).port)
for other in ["", "d", "../d", "../../../d", "/d/./e/..", "?y", "#z", "//other/p", "ftp://f", "d//e"]:
    print(urljoin("http://a/b/c?x", other))
show(lambda: [quote("a b/é~"), quote("a/b", safe=""), quote_plus("a b+/"), quote(b"\xff"), quote("é", encoding="latin-1")])
show(lambda: [unquote("%C3%A9+%zz%ff é"), unquote_plus("a+%2B"), unquote("%e9", "latin-1")])
show(lambda: [urlencode({"a b": [1, "é"], "c": None}), urlencode({"a": [1, 2]}, True), urlencode([("a", " ")], quote_via=quote)])
show(lambda: [parse_qs("a=1&a=%C3%A9+&b=&c"), parse_qsl("a=1&b=&c", keep_blank_values=True)])
show(lambda: parse_qs("a", strict_parsing=True))
show(lambda: urlencode("a=1"))
