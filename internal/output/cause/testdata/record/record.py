#!/usr/bin/env python3
"""Records the corpus from real runners: record.py DIR [PATTERN].

The runners must be on PATH, with Debian's JUnit and its Maven repository. Each case goes to
DIR/tuning or DIR/held, which its name alone decides.
"""
import gzip, hashlib, json, os, re, shutil, subprocess, sys, tempfile
from functools import partial
from pathlib import Path

import suites
from plan import Project, plan, spellings

# No log of these runners is tuned on.
HELD_RUNNERS = {"rspec", "minitest", "phpunit", "prove", "nodetest", "ruff", "gobuild"}
# These have tests of their own.
TUNING_CASES = {"gov-early", "pytestv-many", "c8-early", "bun-early", "maven40-early"}
FOUR, THREE = ["early", "middle", "three", "many"], ["early", "middle", "many"]
EXPECT, ASSERT = "expect(shop.total(n)).toBe(100);", "assert.strictEqual(shop.total(n), 100);"
js = lambda header, check: partial(suites.javascript, header=header, check=check)
compiled = lambda *args: lambda p, suite: suites.compiled(p, suite, *args)


def c(p, suite):
    suites.compiled(p, suite, "{}.c", "struct item { int price; };", "int {name}(struct item *i) {{ {spare} return i->price; }}",
                    "int {name}(struct item *i) {{ return i->{unknown}; }}", "int {name}(void) {{ return {unknown}; }}")
    p.add("Makefile", "CFLAGS = -Wall\nall: " + " ".join(module + ".o" for module in suite))


def go_with(code, what, message, line):
    """Adds one file to a passing Go suite. The fault is on the given line of the code."""
    def write(p, suite):
        suites.go(p, suite)
        module = list(suite)[1]
        p.add(f"{module}/m_extra_test.go", f"package {module}; {code}")
        p.need([what], [message], spellings("m_extra_test.go", line))
    return write


def python_with(code, what, message, line):
    def write(p, suite):
        suites.python(p, suite)
        p.add("tests/test_m05extra.py", code)
        p.need([what], [message], spellings("test_m05extra.py", line))
    return write


def script(file, code, message, line):
    def write(p, _):
        p.add(file, code)
        p.need([], [message], spellings(file, line) if line else [])
    return write


PYTEST, JUNIT = r"\d+ failed, \d+ passed", r"Tests run: \d+, Failures: \d+, Errors: \d+"
MVN = "mvn -o -B test"
# Each runner has a writer, a command, a pattern whose last match is the totals, its scenarios, and the size of its suite.
RUNNERS = {
    "go": (suites.go, "go test -vet=off ./...", None, THREE, 5, 30),
    "gov": (suites.go, "go test -vet=off -v ./...", None, FOUR, 5, 30),
    "gorace": (go_with('import "testing"\nvar hits int\nfunc TestCountsHits(t *testing.T) {\n done := make(chan bool)\n go func() { hits++; done <- true }(); hits++\n <-done\n}',
                       "TestCountsHits", "DATA RACE", 5), "CGO_ENABLED=1 go test -vet=off -race -v ./...", None, ["a", "b"], 3, 40),
    "gotimeout": (go_with('import ("testing"; "time")\nfunc TestDrainsQueue(t *testing.T) {\n for range 12 { go func() { select {} }() }\n time.Sleep(time.Hour)\n}',
                          "TestDrainsQueue", "test timed out after 3s", 4), "go test -vet=off -v -timeout 3s ./...", None, ["a", "b"], 3, 40),
    "gopanic": (go_with('import "testing"\nfunc TestIndexesStock(t *testing.T) {\n var stock map[string]int\n stock["a"]++\n}',
                        "TestIndexesStock", "assignment to entry in nil map", 4), "go test -vet=off -v ./...", None, ["a", "b"], 3, 40),
    "gobuild": (go_with('import "testing"\nfunc TestPrices(t *testing.T) {\n lookupPrice()\n}', "m01order", "undefined: lookupPrice", 3),
                "go test -vet=off -v ./...", None, ["a"], 4, 40),
    "pytest": (suites.python, "pytest", PYTEST, FOUR, 10, 14),
    "pytestv": (suites.python, "pytest -v", PYTEST, FOUR, 10, 14),
    "pytestcov": (suites.python, "pytest -v -rA --color=yes --cov=. --tb=short", PYTEST, THREE, 40, 5),
    "pytestcrash": (python_with("import ctypes\n\ndef test_reads_buffer():\n    ctypes.string_at(0)", "test_reads_buffer", "Segmentation fault", 4), "pytest -v", None, ["a", "b"], 10, 14),
    "unittest": (partial(suites.python, classes=True), "python3 -m unittest -v", r"FAILED \(.*\)", FOUR, 10, 14),
    "jest": (js("", EXPECT), "jest -i", r"\d+ failed, \d+ passed, \d+ total", FOUR, 10, 14),
    "jestv": (js("", EXPECT), "jest -i --verbose --coverage --colors", r"\d+ failed, \d+ passed, \d+ total", THREE, 10, 14),
    "vitest": (js("", EXPECT), "vitest run --globals --no-isolate --no-file-parallelism", r"\d+ failed \| \d+ passed", FOUR, 10, 14),
    "mocha": (js("const assert = require('assert');", ASSERT), "mocha", r"\d+ failing", FOUR, 10, 14),
    "c8": (js("const assert = require('assert');", ASSERT), "c8 mocha", r"\d+ failing", THREE, 60, 4),
    "bun": (js("import { describe, it, expect } from 'bun:test';", EXPECT), "bun test --coverage", r"\d+ fail\b", THREE, 60, 4),
    "nodetest": (js("const assert = require('assert'); const { describe, it } = require('node:test');", ASSERT), "node --test test/", r"fail \d+", THREE, 6, 14),
    "cargo": (suites.rust, "cargo test --offline", r"\d+ passed; [1-9]\d* failed", FOUR, 10, 14),
    "cargobuild": (compiled("src/{}.rs", "pub struct Item { pub price: u32 }", "pub fn {name}(i: Item) -> u32 {{ i.price }}",
                            "pub fn {name}(i: Item) -> u32 {{ i.{unknown} }}", "pub fn {name}() -> u32 {{ {unknown} }}"),
                   r"""printf '[package]\nname="shop"\nversion="0.1.0"\nedition="2021"\n' > Cargo.toml; mods=$(ls src | sed 's/\(.*\).rs/mod \1;/'); echo "$mods" > src/lib.rs; cargo build --offline""",
                   r"due to \d+ previous error", ["three", "many"], 10, 14),
    "maven": (partial(suites.maven, modules=2), MVN, JUNIT, ["middle", "three", "many"], 10, 14),
    "maven40": (partial(suites.maven, modules=40), MVN, JUNIT, ["early", "middle"], 10, 14),
    "gradle": (partial(suites.gradle, logging="events 'passed', 'failed'; showStandardStreams = true"), "gradle --offline --no-daemon test", r"\d+ tests completed, \d+ failed", FOUR, 10, 14),
    "make": (c, "make -k -j4", None, FOUR, 16, 14),
    "tsc": (compiled("{}.ts", "type Item = { price: number };", "export const {name} = (i: Item) => i.price;",
                     "export const {name} = (i: Item) => i.{unknown};", "export const {name} = () => {unknown};"),
            "tsc --noEmit --pretty --lib es5 --listFiles *.ts", r"Found \d+ errors?", FOUR, 40, 5),
    "mypy": (compiled("{}.py", "class Item:\n    price: int", "def {name}(i: Item) -> int: reveal_type(i); return i.price",
                      "def {name}(i: Item) -> int: return i.{unknown}", "def {name}() -> int: return {unknown}"), "mypy .", r"Found \d+ errors?", FOUR, 10, 14),
    "ruff": (compiled("{}.py", "", "def {name}(i): return i.price", "def {name}(i): {unknown} = i", "def {name}(): return {unknown}"),
             "ruff check --select F .", r"Found \d+ errors?", ["three", "many"], 10, 14),
    "rspec": (partial(suites.ruby, spec=True), "rspec -fd", r"\d+ examples, \d+ failures?", THREE, 10, 14),
    "minitest": (partial(suites.ruby, spec=False), """ruby -Ilib -e 'Dir["./spec/*"].each { require _1 }' -- -v""", r"\d+ failures, \d+ errors", THREE, 10, 14),
    "phpunit": (suites.php, "phpunit --bootstrap shop.php --debug tests", r"Tests: \d+, Assertions: \d+", THREE, 10, 14),
    "prove": (suites.perl, "prove -v", r"Files=\d+, Tests=\d+", THREE, 10, 14),
    "train": (script("train.py", "import atexit\natexit.register(lambda: [print(f'wandb: synced artifact part-{i}.bin') for i in range(90)])\n"
                     "for step in range(900):\n    print(f'step {step} loss {1 / (step + 1):.4f} error_rate 0.2', flush=True)\n"
                     "    if step == 700: {}['learning_rate']", "KeyError: 'learning_rate'", 5), "python3 train.py", None, ["a", "b"], 1, 1),
    "deploy": (script("deploy.sh", "for i in $(seq 200); do echo uploading asset-$i.js; done\ncp release.tar /srv/none/\nstatus=$?\n"
                      "for i in $(seq 120); do echo removing staged asset-$i.js; done\nexit $status", "cannot stat 'release.tar'", 0), "sh deploy.sh", None, ["a", "b"], 1, 1),
}


def half(runner, scenario):
    """Alternates a runner's scenarios between the halves, in an order that a hash gives."""
    order = sorted(RUNNERS[runner][3], key=lambda s: hashlib.sha256(f"{runner}-{s}".encode()).digest())
    held = runner in HELD_RUNNERS or order.index(scenario) % 2 == 1
    return "held" if held and f"{runner}-{scenario}" not in TUNING_CASES else "tuning"


def run(runner, scenario, seed):
    write, command, _, _, modules, tests = RUNNERS[runner]
    p, root = Project(), Path(tempfile.mkdtemp())
    write(p, plan(seed, scenario, modules, tests))
    for path, text in p.files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    ran = subprocess.run(command, shell=True, cwd=root, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    shutil.rmtree(root)
    log = ran.stdout.replace(str(root), "/home/dev/shop")
    log = re.sub(r"/[\w/.-]*?/(node_modules|lib/python|bin/pyt)", r"/opt/tools/\1", log)
    return p, log.replace(os.path.expanduser("~") + "/", "/home/dev/"), ran.returncode


def record(folder, runner, scenario):
    name = f"{runner}-{scenario}"
    p, log, status = run(runner, scenario, name)
    shown = re.sub(r"\x1b\[[0-9;]*m", "", log)
    totals = RUNNERS[runner][2]
    wanted = p.facts + ([re.findall(totals, shown)[-1:]] if totals else [])
    # A place must not be found in the start of a longer line number, so it keeps the character that follows.
    spelled = lambda s: [s + after for after in set(re.findall(re.escape(s) + r"(\D)", shown))] if re.search(r"(:|line )\d+$", s) else [s] * (s in shown)
    facts = [sorted({found for s in fact for found in spelled(s)}) for fact in wanted]
    print(f"{half(runner, scenario)}/{name}: exit {status}, {log.count(chr(10))} lines, {sum(map(bool, facts))} of {len(facts)} facts printed", flush=True)
    case = {"command": RUNNERS[runner][1], "facts": [fact for fact in facts if fact], "messages": p.messages, "log": log}
    path = Path(folder, half(runner, scenario), name + ".json.gz")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(json.dumps(case, ensure_ascii=False).encode(), mtime=0))


if __name__ == "__main__":
    for runner, (_, _, _, scenarios, _, _) in RUNNERS.items():
        for scenario in scenarios:
            if re.match(sys.argv[2] if sys.argv[2:] else "", f"{runner}-{scenario}"):
                record(sys.argv[1], runner, scenario)
