## python-raise-from: RuntimeError: the settings could not be loaded | KeyError: 'port'
cat >app.py <<'E'
def load(settings):
    try:
        return settings["port"]
    except KeyError as e:
        raise RuntimeError("the settings could not be loaded") from e
load({})
E
python3 app.py
## python-during-handling: NameError: name 'defualt' is not defined
cat >app.py <<'E'
try:
    open("cache.json")
except FileNotFoundError:
    print(defualt)
E
python3 app.py
## python-logged-then-raised: ZeroDivisionError
cat >app.py <<'E'
import logging
try:
    int("x")
except ValueError:
    logging.exception("skipping a row")
print("rows read")
print(1 / 0)
E
python3 app.py
## python-syntax: SyntaxError: '(' was never closed
printf 'print(1\n' >app.py; python3 app.py
## python-no-module: No module named nope
python3 -m nope
## python-argparse: the following arguments are required: --out
python3 -c 'import argparse; p = argparse.ArgumentParser("train"); p.add_argument("--out", required=True); p.parse_args()'
## python-subprocess: cannot access 'nope'
python3 -c 'import subprocess; subprocess.run(["ls", "nope"], check=True)'
## pytest-raise-from: RuntimeError: the settings could not be loaded
cat >test_app.py <<'E'
def load(settings):
    try:
        return settings["port"]
    except KeyError as e:
        raise RuntimeError("the settings could not be loaded") from e
def test_load():
    load({})
E
pytest
## pytest-import: No module named 'nope'
echo 'import nope' >test_app.py; pytest
## pytest-fixture: fixture 'db' not found
echo 'def test_a(db): pass' >test_app.py; pytest
## npm-missing-script: Missing script: "nope"
echo '{"scripts":{"test":"true"}}' >package.json; npm run nope
## npm-no-package: Could not read package.json
npm test
## npm-no-program: vitestt: not found
echo '{"name":"app","version":"1.0.0","scripts":{"test":"vitestt run"}}' >package.json; npm test
## npm-workspace: the bundle is too large
mkdir web; echo '{"workspaces":["web"]}' >package.json
echo '{"name":"web","version":"1.0.0","scripts":{"build":"node build.js"}}' >web/package.json
echo 'throw new Error("the bundle is too large")' >web/build.js; npm run build --workspaces
## npm-ci: can only install with an existing package-lock.json
echo '{}' >package.json; npm ci --offline
## node-no-module: Cannot find module 'nope'
echo 'require("nope")' >app.js; node app.js
## make-no-rule: No rule to make target 'nope'
printf 'all:\n\ttrue\n' >Makefile; make nope
## make-separator: missing separator
printf 'all:\n    true\n' >Makefile; make
## make-ignored: cannot stat 'app.conf'
printf 'all:\n\t-rm old.o\n\tcp app.conf out\n' >Makefile; make
## make-ignored-then-silent: No rule to make target 'app.c'
printf 'all: clean app.c\nclean:\n\t-rm old.o\n' >Makefile; make
## make-no-program: protocc: No such file
printf 'all:\n\tprotocc a.proto\n' >Makefile; make
## gcc-link: undefined reference to `total'
printf 'int total(void);\nint main(void) { return total(); }\n' >a.c; gcc -c a.c && gcc a.o
## gcc-library: cannot find -lnope
echo 'int main(void) { return 0; }' >a.c; gcc a.c -lnope
## gcc-header: nope.h: No such file
echo '#include "nope.h"' >a.c; gcc a.c
## cmake-package: provided by "Nope", but CMake did not find one
printf 'cmake_minimum_required(VERSION 3.10)\nproject(app NONE)\nfind_package(Nope REQUIRED)\n' >CMakeLists.txt; cmake -B build
## ansible-recap: the disk of web1 is full
cat >play.yml <<'E'
- hosts: localhost
  gather_facts: false
  tasks:
    - name: Check the disk
      fail: {msg: the disk of web1 is full}
E
ansible-playbook -c local -i localhost, play.yml
## ansible-ignored: cannot access 'release'
cat >play.yml <<'E'
- hosts: localhost
  gather_facts: false
  tasks:
    - name: Stop the old server
      fail: {msg: no server runs}
      ignore_errors: true
    - name: List the release
      command: ls release
E
ansible-playbook -c local -i localhost, play.yml
## terraform-long: no space left on device
cat >main.tf <<'E'
resource "terraform_data" "upload" {
  provisioner "local-exec" {
    quiet   = true
    command = "sh upload.sh --bucket customer-exports-production-eu-west-1 --prefix reports/quarterly/consolidated --storage-class intelligent-tiering --metadata owner=data-platform,retention=seven-years,classification=internal --checksum sha256 --concurrency 16 --part-size 64MiB --manifest build/manifest.json"
  }
}
E
echo 'echo "write build/part-0007: no space left on device"; exit 1' >upload.sh; terraform apply -auto-approve
## terraform-one-long-line: the role lacks the permission kms:Decrypt
cat >main.tf <<'E'
variable "why" { default = "creating the function (customer-exports-production-eu-west-1-quarterly-consolidated-report): operation CreateFunction, response StatusCode: 400, RequestID: 5f0c6d1e-8a52-4f0b-9d0e-3c1b7a9e2f44, the function could not be configured with the environment variables that were given, because the role lacks the permission kms:Decrypt" }
resource "terraform_data" "function" {
  lifecycle {
    precondition {
      condition     = var.why == ""
      error_message = var.why
    }
  }
}
E
terraform apply -auto-approve
## terraform-undeclared: Reference to undeclared input variable
echo 'output "a" { value = var.region }' >main.tf; terraform plan
## git-pathspec: pathspec 'nope' did not match
git init -q -b main .; git checkout nope
## git-push: fetch first
git init -q -b main a; git init -q -b main b; git init -q --bare r
for d in a b; do git -C $d -c user.name=dev -c user.email=dev@example.com commit -q --allow-empty -m $d; done
git -C a push -q ../r main; git -C b push ../r main
## tar-missing: nope: Cannot stat
tar cf out.tar nope
## bash-unbound: TARGET: unbound variable
printf 'set -u\necho "$TARGET"\n' >deploy.sh; bash deploy.sh
## go-passing-test-logs: TestTotal | app_test.go:13: got 3, want 4
go mod init example.com/app 2>/dev/null; cat >app_test.go <<'E'
package app

import (
	"log"
	"testing"
)

func TestRetry(t *testing.T) {
	log.Print("ERROR: connection refused, retrying")
}

func TestTotal(t *testing.T) {
	t.Errorf("got 3, want 4")
}
E
go test -vet=off ./...
## go-passing-test-logs-verbose: TestTotal | app_test.go:13: got 3, want 4
go mod init example.com/app 2>/dev/null; cat >app_test.go <<'E'
package app

import (
	"log"
	"testing"
)

func TestRetry(t *testing.T) {
	log.Print("ERROR: connection refused, retrying")
}

func TestTotal(t *testing.T) {
	t.Errorf("got 3, want 4")
}
E
go test -vet=off -v ./...
## go-passing-test-logs-later: TestTotal | app_test.go:6: the total is 3
go mod init example.com/app 2>/dev/null; cat >app_test.go <<'E'
package app

import ("fmt"; "testing")

func TestTotal(t *testing.T) {
	t.Errorf("the total is 3")
}

func TestRetry(t *testing.T) {
	fmt.Println("ERROR: connection refused, retrying")
}
E
go test -vet=off ./...
## go-no-module: go.mod file not found
go build
## go-import: no required module provides package example.com/nope
go mod init example.com/app 2>/dev/null; printf 'package app\nimport _ "example.com/nope"\n' >app.go; go test ./...
## cargo-type: mismatched types
cargo init -q --vcs none; echo 'fn main() { let _n: u8 = "1"; }' >src/main.rs; cargo build --offline
## cargo-manifest: can't find `tool` bin
cargo init -q --vcs none; printf '[[bin]]\nname = "tool"\n' >>Cargo.toml; rm src/main.rs; touch src/lib.rs; cargo build --offline
## cargo-build-script: protoc is not installed
cargo init -q --vcs none; echo 'fn main() { panic!("protoc is not installed") }' >build.rs; cargo build --offline
## maven-no-project: there is no POM in this directory
mvn -B -o test
## maven-phase: Unknown lifecycle phase "nope"
echo '<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>app</artifactId><version>1</version></project>' >pom.xml; mvn -B -o nope
## java-caused-by: the settings could not be loaded | For input string: "x"
cat >App.java <<'E'
class App {
    public static void main(String[] args) {
        try {
            Integer.parseInt("x");
        } catch (NumberFormatException e) {
            throw new IllegalStateException("the settings could not be loaded", e);
        }
    }
}
E
java App.java
## go-failing-subtest-logs: TestTotal | app_test.go:9: the total is 3
go mod init example.com/app 2>/dev/null; cat >app_test.go <<'E'
package app

import ("fmt"; "testing")

func TestTotal(t *testing.T) {
	t.Run("empty", func(t *testing.T) {
		fmt.Println("ERROR: connection refused, retrying")
		t.Log("error: the cache is cold")
		t.Errorf("the total is 3")
	})
}
E
go test -vet=off ./...
## go-logs-then-panics: index out of range
go mod init example.com/app 2>/dev/null; cat >app_test.go <<'E'
package app

import "testing"

func TestTotal(t *testing.T) {
	t.Log("loading the cart")
	var cart []int
	t.Log(cart[0])
}
E
go test -vet=off -v ./... 2>&1 | sed "s#$(go env GOROOT)#/usr/lib/go#"; exit 1
## terraform-refused: Error refreshing state | because no identity-based policy allows it
cat >s3.py <<'E'
import http.server, os, subprocess, threading
class Refuser(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200)
        self.send_header("Content-Length", "9")
        self.end_headers()
    def do_GET(self):
        self.send_response(403)
        self.send_header("x-amz-request-id", "7Q2M5ZK0W1R8T3VB")
        self.end_headers()
        self.wfile.write(b"<Error><Code>AccessDenied</Code><Message>User: ci is not authorized to perform: s3:ListBucket because no identity-based policy allows it</Message></Error>")
    def log_message(self, *args): pass
server = http.server.HTTPServer(("127.0.0.1", 0), Refuser)
threading.Thread(target=server.serve_forever, daemon=True).start()
env = os.environ | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}", "AWS_EC2_METADATA_DISABLED": "true"}
exit(subprocess.run(["terraform", "init"], env=env).returncode)
E
cat >main.tf <<'E'
terraform {
  backend "s3" {
    bucket = "customer-exports-production-state"
    key = "app"
    region = "eu-west-1"
    access_key = "dummy"
    secret_key = "dummy"
    use_path_style = true
    skip_credentials_validation = true
    skip_requesting_account_id = true
    skip_metadata_api_check = true
  }
}
E
python3 s3.py
## npm-workspace-no-program: vitee: not found
mkdir web; echo '{"workspaces":["web"]}' >package.json
echo '{"name":"web","version":"1.0.0","scripts":{"build":"vitee build"}}' >web/package.json; npm run build --workspaces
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
## make-include: No rule to make target 'config.mk'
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
## cargo-path: failed to get `core2` | No such file or directory
cargo init -q --vcs none; echo 'core2 = { path = "../core2" }' >>Cargo.toml; cargo build --offline
## cargo-main-error: NotFound
cargo init -q --vcs none; echo 'fn main() -> std::io::Result<()> { std::fs::read("a")?; Ok(()) }' >src/main.rs; cargo run --offline
## go-log-fatal: open app.yaml: no such file
go mod init example.com/app 2>/dev/null; printf 'package main\nimport ("log"; "os")\nfunc main() { _, err := os.Open("app.yaml"); log.Fatal(err) }\n' >a.go; go run .
## go-cycle: import cycle not allowed
go mod init example.com/app 2>/dev/null; mkdir a b; printf 'package a\nimport _ "example.com/app/b"\n' >a/a.go; printf 'package b\nimport _ "example.com/app/a"\n' >b/b.go; go build ./...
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
## perl-module: Can't locate Nope.pm
perl -e '@INC = ("lib"); require Nope'
## curl-file: Couldn't open file
curl -sS file:///nope/a.json
## node-no-file-to-import: Cannot find module
echo 'import "./nope.mjs"' >a.mjs; node a.mjs
