import string
import textwrap


def show(attempt):
    try:
        print(repr(attempt()))
    except Exception as error:
        print(type(error).__name__, error)


TEXT = "A well-known, state-of-the-art\tmethod--or so it's said--wraps  extraordinarily long lines.\nIt ends."
for width in [8, 15, 40]:
    print(textwrap.wrap(TEXT, width), textwrap.shorten(TEXT, width), textwrap.wrap(TEXT, width, max_lines=2))
    print(textwrap.fill(TEXT, width, initial_indent="* ", subsequent_indent="  ", break_long_words=False))
    print(textwrap.wrap(TEXT, width, break_on_hyphens=False, drop_whitespace=False, tabsize=2))
show(lambda: textwrap.wrap("a", 0))
show(lambda: textwrap.shorten("a b c", 3))
show(lambda: textwrap.dedent("\n    a\n      b\n  \n    c"))
show(lambda: [textwrap.indent("a\n\nb", "> "), textwrap.indent("a\n\nb", "> ", lambda line: True)])
show(lambda: [string.printable, string.hexdigits, string.ascii_letters, string.capwords(" a  bC"), string.capwords("a-b", "-")])
for template in ["$a ${b}c $$", "$missing", "a\n $1", "${a"]:
    show(lambda: string.Template(template).substitute({"a": 1}, b=[2]))
    show(lambda: string.Template(template).safe_substitute({"a": 1}, b=[2]))
