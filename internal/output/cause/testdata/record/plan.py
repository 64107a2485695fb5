"""Plans a suite of tests with planted faults, so that the facts a reader needs are known beforehand."""
import random
from dataclasses import dataclass

NOUNS = "cart order invoice ledger coupon parcel refund tariff wallet basket account catalog depot quota roster voucher".split()
VERBS = "adds rounds merges parses splits sorts renews reserves exports restores validates formats".split()
# Passing tests have alarming names and print alarming lines, as real ones do.
TOPICS = "totals empty_input errors failure_reason unicode timeouts duplicates large_batches defaults invalid_dates".split()
CHATTER = [
    "INFO connecting to the store", "DEBUG cache warmed with {n} entries", "WARN slow query took {n}ms",
    "ERROR upstream closed the connection, retrying in {n}ms", "request {n} failed: status 503, will retry",
    "loaded fixture set {n}", "INFO migration {n} is up to date",
]
MESSAGES = [
    "currency table has no row for CHF", "stock level went below zero", "the clock moved backwards",
    "tenant 42 is over its quota", "checksum differs after the round trip", "lease was taken by another node",
    "no tax rate is set for region north", "the template names an unknown field", "two owners hold the same slot",
]


@dataclass
class Test:
    name: str
    # "pass", "differ" (its assertion fails), or "throw" (the code under test raises the message).
    kind: str = "pass"
    says: str = ""
    message: str = ""
    got: int = 0
    # A needed failure is one that the notice must name. The others repeat its cause.
    needed: bool = False


def plan(seed, scenario, modules=10, tests=14):
    """Returns {module: [Test]}."""
    r = random.Random(seed)
    suite = {}
    for i in range(modules):
        names = r.sample([f"{verb}_{topic}" for verb in VERBS for topic in TOPICS], tests)
        noun = NOUNS[i % len(NOUNS)]
        suite[f"m{i:02}{noun}"] = [
            Test(f"{noun}_{name}", says=r.choice(CHATTER).format(n=r.randrange(10, 999)) if r.random() < 0.2 else "") for name in names
        ]
    groups, message = list(suite.values()), r.choice(MESSAGES)

    def plant(test, kind, needed=True):
        test.kind, test.message, test.got, test.needed = kind, message, r.randrange(1000, 9999), needed

    if scenario == "early":
        plant(groups[0][2], "differ")
    elif scenario == "middle":
        plant(groups[modules // 2][tests // 2], "throw")
    elif scenario == "three":
        for i, kind in zip((1, modules // 2, modules - 2), ("differ", "throw", "differ")):
            plant(r.choice(groups[i]), kind)
    elif scenario == "many":
        chosen = r.sample([test for group in groups[:-1] for test in group], 38)
        for test in chosen[1:]:
            plant(test, "throw", needed=False)
        plant(chosen[0], "differ")
    return suite


class Project:
    """Collects source files, and the facts: each is a list of spellings, of which one is enough."""

    def __init__(self):
        self.files, self.facts, self.messages, self.repeats = {}, [], [], []

    def add(self, path, text):
        """Appends to a file, and returns the number of the last line."""
        self.files[path] = self.files.get(path, "") + text + "\n"
        return self.files[path].count("\n")

    def fault(self, test, name, *places):
        """Notes the facts of a test, if it fails. A place is a file and a line."""
        if test.kind == "pass":
            return
        message = test.message if test.kind == "throw" else str(test.got)
        where = [s for place in places for s in spellings(*place)]
        if test.needed:
            self.need([name], [message], where)
        elif not self.repeats:
            self.repeats = [[name], [message], where]
            self.need(*self.repeats)
        else:
            # Any one of the failures with the same cause will do.
            self.repeats[0].append(name)
            self.repeats[2].extend(s for s in where if s not in self.repeats[2])

    def need(self, what, message, where):
        self.facts += [fact for fact in (what, message, where) if fact]
        self.messages += message


def spellings(path, line):
    file = path.rsplit("/", 1)[-1]
    return [f"{file}:{line}", f'{file}", line {line}', f"{file}({line},", f"{file}:[{line},", f"{file} line {line}", f"{file} on line {line}"]
