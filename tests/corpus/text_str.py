def show(attempt):
    try:
        print(repr(attempt()))
    except Exception as error:
        print(type(error).__name__, error)


for text in ["", " a  b\tc\n", "Straße ǆ ΟΔΟΣ", "they're 2nd-rate", "a,b,,c", "x\r\ny\x0cz\u2028", "²", "٣", "四"]:
    print(text.split(), text.split(None, 1), text.rsplit(None, 1), text.split(",", 2), text.rsplit(",", 1))
    print([text.lower(), text.upper(), text.title(), text.capitalize(), text.swapcase(), text.casefold()])
    print([text.strip(), text.lstrip(" a"), text.rstrip("c\n")], text.splitlines(), text.splitlines(True))
    print(text.isdigit(), text.isdecimal(), text.isnumeric(), text.isalpha(), text.isalnum(), text.isspace())
    print(text.islower(), text.isupper(), text.istitle(), text.isascii(), text.isprintable(), text.isidentifier())
    print(text.partition(","), text.rpartition(","), [text.center(21, "é"), text.ljust(5), text.expandtabs(4)])
for start in [None, -9, -2, 0, 2, 6, 7, 10**30]:
    for part in ["", "é", "ab"]:
        text = "éabéab"
        print(text.find(part, start), text.rfind(part, start, -1), text.count(part, start), end=" ")
        print(text.startswith(part, start), text.endswith((part, "x"), 0, start))
show(lambda: "abab".replace("a", "xy", 1) + "ab".replace("", "-") + "aaa".replace("aa", ""))
show(lambda: ("ab" * 200).replace("ba", "é").count("éé"))
show(lambda: ["-7".zfill(4), "ab".center(5), "a.txt".removesuffix(".txt"), "aab".removeprefix("a")])
show(lambda: "abc".translate(str.maketrans("a", "x", "c")) + "ab".translate(str.maketrans({"a": "<>", 98: 99})))
show(lambda: "-".join("abc") + "".join(str(n) for n in range(3)) + ",".join({"a": 1}))
show(lambda: [str(), str(1.0), str(b"a"), str(b"a", "ascii"), chr(233), ord("€"), ord(b"a")])
show(lambda: ",".join(["a", 1]))
show(lambda: ",".join(1))
show(lambda: "a".split(""))
show(lambda: "a".split(1))
show(lambda: "a".index("b"))
show(lambda: "a".startswith(["a"]))
show(lambda: "a".replace("a", None))
show(lambda: "a".ljust(3, "ab"))
show(lambda: chr(0x110000))
show(lambda: ord("ab"))
