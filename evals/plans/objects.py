class Account:
    def __init__(self, balance):
        self.balance = balance
        self.entries = 0

    def post(self, amount):
        if self.balance + amount >= 0:
            self.balance += amount
            self.entries += 1


accounts = [Account(pin() * i) for i in range(100)]
for i in range(500_000):
    accounts[i % 100].post(i % 17 - 8)
print(sum(account.balance for account in accounts), sum(account.entries for account in accounts))
