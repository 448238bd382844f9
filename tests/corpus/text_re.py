import re


def show(attempt):
    try:
        print(repr(attempt()))
    except Exception as error:
        print(type(error).__name__, error)


TEXT = "Zoë paid $1,250.50 to bob@example.com on 2024-05-17.\nÉTÉ: the the end\n"
PATTERNS = [
    r"\w+",
    r"(?a)\w+",
    r"(?i)été|ZOË",
    r"[\w.+-]+@[\w-]+\.[a-z]{2,}",
    r"\$(\d{1,3}(?:,\d{3})*)(\.\d\d)?",
    r"(?P<year>\d{4})-(?P<month>\d\d)",
    r"\b(\w+) \1\b",
    r"(?<=ë )\S+(?= )",
    r"(?<![\d,])\d+(?!\d|,)",
    r"(?m)^.|.$",
    r"d$",
    r"(?s)17.*?:",
    r"(\$)?\d(?(1),|0)",
    r"(?>\d+)0|\d++-",
    r"(?:(t)|(h)|e)+",
    r"(?x) p a i d  # a word",
    r"[]$-]|\x5a|\101|{",
    r"(|o)+b*?",
]
for pattern in PATTERNS:
    print([(m.span(), m.groups(), m.lastindex, m.lastgroup) for m in re.finditer(pattern, TEXT)])
    print(re.findall(pattern, TEXT), re.split(pattern, TEXT, maxsplit=2), re.subn(pattern, r"<\g<0>>", TEXT, count=3))
found = re.compile(r"(?P<a>é+)(?P<b>x)?", re.I | re.M).search("ñéÉ éé", 1, 5)
print(found, found.re, found.re.flags, found.re.groups, dict(found.re.groupindex), found.pos, found.endpos)
print(found[0], found.group("a", 2), found.groups("-"), found.groupdict(), found.span(2), found.expand(r"\1\n\-"))
show(lambda: [re.fullmatch("a|ab", "ab"), re.match("b", "ab"), re.search("", ""), re.compile("^a").search("ba", 1)])
show(lambda: [re.sub("x*", "-", "axb"), re.split(r"\b", "a b"), re.sub(r"\d+", lambda m: str(int(m[0]) * 2), "1 é 25")])
show(lambda: [re.findall(rb"\w+", b"a\xe9b"), re.sub(b"a", b"\xff", b"ab"), re.escape("a.b c-é_"), re.compile("a") == re.compile("a")])
for pattern in ["(", "a)", "[a", "*", "a**", "[z-a]", r"\q", r"\1", "(?P<1>a)", "(?<=a+)b", "a(?i)", "a{3,2}", "(?z)"]:
    show(lambda: re.compile(pattern))
show(lambda: found.group(3))
show(lambda: re.sub("a", r"\2", "a"))
try:
    re.sub("a", lambda m: 1, "a")
except TypeError as error:
    print("expected str instance, int found" in str(error))
show(lambda: re.search("a", None))
show(lambda: re.search("a", b"a"))
