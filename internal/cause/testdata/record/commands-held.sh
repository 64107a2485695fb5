## python-json: JSONDecodeError: Expecting value
echo 'nope' >a.json; python3 -c 'import json; json.load(open("a.json"))'
## python-three-links: DeployError: the release was rolled back
cat >app.py <<'E'
class DeployError(Exception): pass
def read():
    try: open("release.toml")
    except OSError as e: raise ValueError("no manifest") from e
try: read()
except ValueError as e: raise DeployError("the release was rolled back") from e
E
python3 app.py
## python-own-exception: QuotaExceeded: 12 of 10 seats
printf 'class QuotaExceeded(Exception): pass\nraise QuotaExceeded("12 of 10 seats are taken")\n' >app.py; python3 app.py
## python-exit-message: the token has expired
python3 -c 'import sys; print("signing in"); sys.exit("the token has expired")'
## python-pool: ValueError: row 7 has no price
printf 'import multiprocessing as m\ndef f(n): raise ValueError("row 7 has no price")\nwith m.Pool(1) as p: p.map(f, [1])\n' >app.py; python3 app.py
## python-task-group: the feed is empty
printf 'import asyncio\nasync def f(): raise LookupError("the feed is empty")\nasync def main():\n    async with asyncio.TaskGroup() as g: g.create_task(f())\nasyncio.run(main())\n' >app.py; python3 app.py
## unittest-logs: 3 != 4
printf 'import logging, unittest\nclass T(unittest.TestCase):\n    def test_a(self): logging.error("retrying")\n    def test_b(self): self.assertEqual(3, 4)\n' >test_a.py; python3 -m unittest
## pytest-logs: assert (1 + 2) == 4
printf 'import logging\ndef test_a():\n    logging.error("retrying")\n    print("Error: cold cache")\n    assert 1 + 2 == 4\n' >test_a.py; pytest
## pytest-no-file: file or directory not found: nope.py
pytest nope.py
## pytest-did-not-raise: DID NOT RAISE
printf 'import pytest\ndef test_a():\n    with pytest.raises(KeyError): pass\n' >test_a.py; pytest -q
## pip-requirements: Could not open requirements file
python3 -m pip --disable-pip-version-check install --no-index -r nope.txt
## pip-version: Could not find a version that satisfies the requirement nope
python3 -m pip --disable-pip-version-check install --no-index nope
## npm-bad-json: in JSON at position
echo '{"a": 1,}' >package.json; npm run build
## npm-engine: Unsupported engine
echo '{"name":"app","version":"1.0.0","engines":{"node":">=99"}}' >package.json; npm install --offline --engine-strict
## npm-postinstall: Cannot find module
echo '{"name":"app","version":"1.0.0","scripts":{"postinstall":"node setup.js"}}' >package.json; npm install --offline
## node-cause: the upload failed
echo 'throw new Error("the upload failed", {cause: new TypeError("no bucket")})' >a.js; node a.js
## node-syntax: SyntaxError: Unexpected token
echo 'let a = };' >a.js; node a.js
## node-test: 3 !== 4
printf 'const t = require("node:test"), a = require("node:assert");\nt("logs", () => console.log("ERROR: retrying"));\nt("adds", () => a.strictEqual(3, 4));\n' >a.test.js; node --test
## make-recursive: No rule to make target 'lib.c'
mkdir lib; printf 'all:\n\t$(MAKE) -C lib\n' >Makefile; printf 'all: lib.c\n' >lib/Makefile; make
## make-error-function: TARGET is not set
printf '$(error TARGET is not set)\n' >Makefile; make
## make-include: config.mk: No such file
printf 'include config.mk\nall:\n' >Makefile; make
## gxx-overload: no matching function for call to
printf 'template <class T> T f(T, T);\nint main() { return f(1, 2.0); }\n' >a.cc; g++ a.cc
## gcc-twice-defined: multiple definition of `n'
echo 'int n = 1; int main(void) {}' >a.c; echo 'int n = 2;' >b.c; gcc -c a.c b.c && gcc a.o b.o
## c-assert: Assertion `n > 1' failed
printf '#include <assert.h>\nint main(int n, char **v) { assert(n > 1); }\n' >a.c; gcc a.c && ./a.out; exit
## cmake-source: Cannot find source file
printf 'cmake_minimum_required(VERSION 3.10)\nproject(app C)\nadd_executable(app main.c)\n' >CMakeLists.txt; cmake -B build
## cargo-feature: does not contain this feature
cargo init -q --vcs none; cargo build --offline --features nope
## cargo-path: Cargo.toml | No such file or directory
cargo init -q --vcs none; echo 'core2 = { path = "../core2" }' >>Cargo.toml; cargo build --offline
## cargo-main-error: NotFound
cargo init -q --vcs none; echo 'fn main() -> std::io::Result<()> { std::fs::read("a")?; Ok(()) }' >src/main.rs; cargo run --offline
## go-log-fatal: open app.yaml: no such file
go mod init example.com/app 2>/dev/null; printf 'package main\nimport ("log"; "os")\nfunc main() { _, err := os.Open("app.yaml"); log.Fatal(err) }\n' >a.go; go run .
## go-cycle: import cycle not allowed
go mod init example.com/app 2>/dev/null; mkdir a b; printf 'package a\nimport _ "example.com/app/b"\n' >a/a.go; printf 'package b\nimport _ "example.com/app/a"\n' >b/b.go; go build ./...
## go-version: requires go >= 1.99
printf 'module example.com/app\ngo 1.99\n' >go.mod; go build
## javac-symbol: cannot find symbol
echo 'class A { int f() { return total; } }' >A.java; javac A.java
## java-no-class: Could not find or load main class Nope
java Nope
## maven-bad-pom: 'version' is missing
echo '<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>app</artifactId></project>' >pom.xml; mvn -B -o validate
## ansible-undefined: 'region' is undefined
printf -- '- hosts: localhost\n  gather_facts: false\n  tasks:\n    - debug: {msg: "{{ region }}"}\n' >p.yml; ansible-playbook -c local -i localhost, p.yml
## ansible-loop: port 80 is reserved
printf -- '- hosts: localhost\n  gather_facts: false\n  tasks:\n    - assert: {that: item > 1024, fail_msg: "port {{ item }} is reserved"}\n      loop: [80, 8080]\n' >p.yml; ansible-playbook -c local -i localhost, p.yml
## ansible-no-role: the role 'web' was not found
printf -- '- hosts: localhost\n  roles: [web]\n' >p.yml; ansible-playbook -c local -i localhost, p.yml
## terraform-variable: No value for required variable | "region"
echo 'variable "region" {}' >main.tf; terraform plan -input=false -no-color
## terraform-file: no file exists at "key.pub"
echo 'output "a" { value = file("key.pub") }' >main.tf; terraform plan
## git-conflict: Merge conflict in a
git init -q -b main .; git config user.name dev; git config user.email dev@example.com; echo 1 >a; git add a; git commit -qm 1
git checkout -qb b; echo 2 >a; git commit -qam 2; git checkout -q main; echo 3 >a; git commit -qam 3; git merge b
## git-dirty: would be overwritten by checkout
git init -q -b main .; git config user.name dev; git config user.email dev@example.com; echo 1 >a; git add a; git commit -qm 1
git checkout -qb b; echo 2 >a; git commit -qam 2; echo 3 >a; git checkout main
## bash-syntax: syntax error: unexpected end of file
printf 'if true; then\necho a\n' >deploy.sh; bash deploy.sh
## gzip-format: not in gzip format
echo nope >a.tgz; tar xzf a.tgz
## perl-module: Can't locate Nope.pm
perl -e '@INC = ("lib"); require Nope'
## curl-file: Couldn't open file
curl -sS file:///nope/a.json
