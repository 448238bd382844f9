import io
import json
from datetime import date


def show(attempt):
    try:
        print(repr(attempt()))
    except Exception as error:
        print(type(error).__name__, error)


DATA = {"b": [1, 2.5, None, True, (), {}], "a": 'é\n"😀\x7f', "big": 10**30, "odd": [float("nan"), -float("inf")]}
for options in [{}, {"indent": 2, "sort_keys": True}, {"ensure_ascii": False, "separators": (",", ":")}, {"indent": 0}]:
    text = json.dumps(DATA, **options)
    print(text, json.loads(text))
show(lambda: json.dumps({1: 1, 2.5: 2, None: 3, False: 4, (): 5}, skipkeys=True))
show(lambda: json.dumps([date(2024, 1, 2), {3}], default=str))
show(lambda: json.dumps({(): 1}))
show(lambda: json.dumps({1}))
show(lambda: json.dumps(DATA, allow_nan=False))
loop = []
loop.append(loop)
show(lambda: json.dumps(loop))
show(lambda: json.dumps({1}, default=lambda same: same))
for text in ["", "[1,]", '{"a" 1}', '{"a": 1,}', '["é"\n 2]', '"a', '"\\x"', '"\\u12"', '"\t"', "01", "-", "1 2", "{'a'}"]:
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        print(error, error.msg, error.pos, error.lineno, error.colno, error.doc == text, isinstance(error, ValueError))
show(lambda: json.loads(' {"a": 1, "a": -0, "b": 1E2, "c": "\\ud83d\\ude00\\/"} '))
show(lambda: json.loads('{"a": {"b": 1.5}}', object_hook=lambda found: list(found.items()), parse_float=str))
show(lambda: json.loads('{"a": 1, "a": 2}', object_pairs_hook=list))
show(lambda: [json.loads(b'"\xc3\xa9"'), json.loads('"\t"', strict=False), json.load(io.StringIO("[1]"))])
show(lambda: json.loads(None))
show(lambda: str(json.decoder.JSONDecodeError("odd", "a\nb", 2)))
file = io.StringIO()
json.dump([1], file, indent=1)
print(file.getvalue())
