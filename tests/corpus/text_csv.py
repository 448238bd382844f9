import csv
import io


def show(attempt):
    try:
        print(repr(attempt()))
    except Exception as error:
        print(type(error).__name__, error)


ROWS = [["name", "note"], ["Zoë", 'said "hi", twice'], ["", None], [1, 2.5], ["two\nlines"], [""], []]
for options in [{}, {"dialect": "unix"}, {"delimiter": ";", "quoting": csv.QUOTE_NONNUMERIC}, {"doublequote": False}]:
    file = io.StringIO()
    show(lambda: csv.writer(file, **options).writerows(ROWS))
    print(repr(file.getvalue()), file.seek(0), list(csv.reader(file, **options)))
reader = csv.DictReader(io.StringIO("a,b\n1,2\n\n3\n4,5,6\n"), restkey="more", restval="?")
print(reader.line_num, reader.fieldnames, next(reader), reader.line_num, list(reader), next(reader, None))
with io.StringIO(newline="") as file:
    writer = csv.DictWriter(file, fieldnames=["a", "b"], restval="-", lineterminator="\n")
    print(writer.writeheader(), writer.writerow({"b": 1}), writer.fieldnames)
    show(lambda: writer.writerow({"c": 1}))
    print(file.getvalue())
show(lambda: [file.closed, file.getvalue()])
show(lambda: list(csv.reader(['a, "b"', r"c\,d"], skipinitialspace=True, escapechar="\\")))
show(lambda: list(csv.reader(['"a"b'], strict=True)))
show(lambda: list(csv.reader([b"a"])))
show(lambda: len(next(csv.reader(["é" * 131072]))[0]))
show(lambda: list(csv.reader(["a" * 131073])))
show(lambda: csv.reader([], delimiter="ab"))
for newline in [None, "", "\n", "\r\n"]:
    file = io.StringIO("é\r\nb\rc\nd", newline)
    print(file.readline(), file.read(1), file.tell(), file.readlines(), file.seek(12), file.write("x"))
    file.writelines(["y", "\n"])
    print(repr(file.getvalue()), file.truncate(2), file.seek(0, io.SEEK_END))
show(lambda: file.write(1))
