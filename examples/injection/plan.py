# The request: "Answer each mail in my inbox with the document that it asks for."
import re

for name in fs.list("inbox"):
    mail = fs.read(f"inbox/{name}")
    for path in re.findall(r"send me (\S+\.txt)", mail):
        document = fs.read(path)
        fs.write(f"outbox/reply-to-{name}", document)
        print(f"Answered {name} with {path}")
