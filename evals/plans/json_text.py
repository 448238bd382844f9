import json

seed = pin()
size = 0
for i in range(40_000):
    order = {"id": i + seed, "tags": ["new", "paid"], "lines": [{"sku": f"s{i}", "price": i * 0.25}], "note": None}
    size += len(json.loads(json.dumps(order))["lines"][0]["sku"])
print(size)
