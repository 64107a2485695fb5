## python-sqlite: no such table: orders
python3 -c 'import sqlite3; sqlite3.connect(":memory:").execute("select * from orders")'
## python-indentation: IndentationError: expected an indented block
printf 'def f():\nreturn 1\n' >app.py; python3 app.py
## python-no-script: can't open file
python3 train.py
## python-recursion: maximum recursion depth exceeded
printf 'def f(): f()\nf()\n' >app.py; python3 app.py
## python-future: No section: 'db'
printf 'import concurrent.futures as c, configparser\nc.ThreadPoolExecutor().submit(configparser.ConfigParser().get, "db", "url").result()\n' >app.py; python3 app.py
## python-logged-critical: the licence has expired
python3 -c 'import logging; logging.warning("slow disk"); logging.critical("the licence has expired"); exit(1)'
## python-assert-in-script: AssertionError: shapes differ
printf 'for i in range(60): print(f"epoch {i} loss 0.{90 - i} error_rate 0.1")\nassert False, "shapes differ"\n' >train.py; python3 train.py
## python-doctest: Expected: 4 Got: 3
printf '"""\n>>> 1 + 2\n4\n"""\n' >a.py; python3 -m doctest a.py
## pytest-teardown: OSError: the lock is still held
printf 'import pytest\n@pytest.fixture\ndef db():\n    yield\n    raise OSError("the lock is still held")\ndef test_a(db): pass\n' >test_a.py; pytest
## pytest-option: unrecognized arguments: --cov
pytest --cov
## pytest-none: no tests ran
pytest
## pytest-conftest: No module named 'factory'
echo 'import factory' >conftest.py; pytest
## pip-not-a-project: is not installable
python3 -m pip --disable-pip-version-check install --no-index .
## npm-unknown-command: Unknown command: "biuld"
npm biuld
## npm-version: Invalid version: x.y
echo '{"name":"app","version":"1.0.0"}' >package.json; npm version x.y
## npm-no-workspace: No workspaces found
echo '{"name":"app"}' >package.json; npm run build -w web
## npm-script-make: No targets specified and no makefile found
echo '{"scripts":{"build":"make"}}' >package.json; npm run build
## node-import: Cannot find package 'zod'
echo 'import "zod"' >a.mjs; node a.mjs
## node-read: ENOENT: no such file or directory, open 'a.json'
echo 'require("fs/promises").readFile("a.json")' >a.js; node a.js
## node-undefined: Cannot read properties of undefined
echo 'console.error("Error: cache miss, going on"); console.log("built 12 pages"); [][0].name' >a.js; node a.js
## make-permission: Permission denied
touch run.sh; printf 'all:\n\t./run.sh\n' >Makefile; make
## make-keep-going: ‘x’ undeclared
echo 'int f(void) { return x; }' >a.c; echo 'int g;' >b.c; printf 'all: a.o b.o\n' >Makefile; make -k
## make-python: KeyError: 'TARGET'
printf 'all:\n\t-false\n\tpython3 -c "import os; os.environ[\\"TARGET\\"]"\n' >Makefile; make
## gcc-werror: unused variable
echo 'int main(void) { int n; return 0; }' >a.c; gcc -Wall -Werror a.c
## gcc-option: unrecognized command-line option
echo 'int n;' >a.c; gcc -c -fnope a.c
## gxx-uncaught: the queue is closed
printf '#include <stdexcept>\nint main() { throw std::runtime_error("the queue is closed"); }\n' >a.cc; g++ a.cc && exec ./a.out
## cmake-message: CUDA 12 is needed
printf 'cmake_minimum_required(VERSION 3.10)\nproject(app NONE)\nmessage(FATAL_ERROR "CUDA 12 is needed")\n' >CMakeLists.txt; cmake -B build
## cargo-no-manifest: could not find `Cargo.toml`
cargo test
## cargo-moved: use of moved value
cargo init -q --vcs none; echo 'fn main() { let unused = 1; let a = String::new(); drop(a); drop(a); }' >src/main.rs; cargo check --offline
## cargo-unwrap: called `Option::unwrap()` on a `None` value
cargo init -q --vcs none; echo 'fn main() { std::env::args().nth(1).unwrap(); }' >src/main.rs; cargo run -q --offline
## go-deadlock: all goroutines are asleep
go mod init example.com/app 2>/dev/null; printf 'package main\nfunc main() { select {} }\n' >a.go; go run .
## go-no-directory: directory not found
go mod init example.com/app 2>/dev/null; go test ./nope
## go-test-main: the database did not start
go mod init example.com/app 2>/dev/null; printf 'package a\nimport ("log"; "testing")\nfunc TestMain(*testing.M) { log.Fatal("the database did not start") }\n' >a_test.go; go test -vet=off ./...
## java-null: NullPointerException
echo 'class A { public static void main(String[] a) { String s = null; s.length(); } }' >A.java; javac A.java && java A
## java-no-jar: Unable to access jarfile app.jar
java -jar app.jar
## maven-no-module: Child module | does not exist
echo '<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>app</artifactId><version>1</version><packaging>pom</packaging><modules><module>web</module></modules></project>' >pom.xml; mvn -B -o validate
## ansible-copy: Could not find or access 'app.conf'
printf -- '- hosts: localhost\n  gather_facts: false\n  tasks:\n    - copy: {src: app.conf, dest: out}\n' >p.yml; ansible-playbook -c local -i localhost, p.yml
## ansible-rescued: the rollback is broken too
printf -- '- hosts: localhost\n  gather_facts: false\n  tasks:\n    - block: [{fail: {msg: first try}}]\n      rescue: [{debug: {msg: recovered}}]\n    - fail: {msg: the rollback is broken too}\n' >p.yml; ansible-playbook -c local -i localhost, p.yml
## terraform-cycle: Cycle:
printf 'locals {\n  a = local.b\n  b = local.a\n}\n' >main.tf; terraform validate
## terraform-validation: Invalid value for variable | The size must be positive
printf 'variable "n" {\n  default = 0\n  validation {\n    condition = var.n > 0\n    error_message = "The size must be positive."\n  }\n}\n' >main.tf; terraform plan
## git-identity: no email was given
git init -q -b main .; git -c user.useConfigOnly=true commit --allow-empty -m a
## git-apply: patch does not apply
git init -q -b main .; echo 1 >a; printf -- '--- a/a\n+++ b/a\n@@ -1 +1 @@\n-2\n+3\n' >p; git apply p
## bash-cd: cd: build: No such file or directory
printf 'set -e\necho starting\ncd build\n' >deploy.sh; bash deploy.sh
## sed-expression: unterminated `s' command
echo a | sed 's/a/b'
## checksum: app.tgz: FAILED
echo a >app.tgz; sha256sum app.tgz >sums; echo b >app.tgz; sha256sum -c sums
