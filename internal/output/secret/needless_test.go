package secret

import (
	"flag"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var realText = flag.String("real-text", "", "count the masked lines in the source files and logs under these directories, parted by colons")

// maskedLines masks each file under root as a log, and counts the lines that change.
func maskedLines(t *testing.T, root string) (changed, lines int) {
	t.Helper()
	eachFile(t, root, []string{".go", ".py", ".js", ".ts", ".java", ".pm", ".log"}, func(path, text string) {
		lines += strings.Count(text, "\n")
		shown := NewMasker(nil).Mask(text)
		if shown == text {
			return
		}
		for line := range strings.Lines(shown) {
			if at := strings.Index(line, masked); at >= 0 {
				changed++
				t.Logf("%s: %s", filepath.Base(path), strings.TrimSpace(line[max(0, at-80):min(len(line), at+50)]))
			}
		}
	})
	return changed, lines
}

// Go's parsers and its TLS speak of tokens, keys and secrets all the
// time, so they are a hard case that every machine has.
func TestRealTextIsSeldomMasked(t *testing.T) {
	for _, root := range filepath.SplitList(*realText) {
		changed, lines := maskedLines(t, root)
		t.Logf("rate under %s: %d of %d lines", root, changed, lines)
	}
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	require.NoError(t, err)
	for _, dir := range []string{"go", "text", "encoding/json", "encoding/xml", "crypto/tls"} {
		changed, lines := maskedLines(t, filepath.Join(strings.TrimSpace(string(goRoot)), "src", dir))
		require.Greater(t, lines, 1000)
		require.LessOrEqual(t, changed, lines/1000, dir)
	}
}

func TestMaskLeavesTheCauseOfAFailure(t *testing.T) {
	const log = `--- FAIL: TestPassword (0.00s)
    password_test.go:41: password: expected 8 characters, got 3
    token.go:12:5: undefined: token
src/auth/token.ts(12,5): error TS2322: Type 'string' is not assignable to type 'Token'.
SyntaxError: Unexpected token: '}' at app.js:12:5
SyntaxError: Unexpected token 'export'
error: expected token ';' before '}' token
error[E0425]: cannot find value ` + "`password`" + ` in this scope
parse error: unexpected token: identifier
FAILED tests/test_auth.py::test_password[short] - AssertionError: assert 401 == 200
E       KeyError: 'API_KEY'
E       assert token == 'expected'
E       TypeError: connect() got an unexpected keyword argument 'password'
    conn = connect(host=host, password=password, token=self.token)
    password = os.environ["DB_PASSWORD"]
    password = os.getenv("DB_PASSWORD")
    const token = await getToken(user.id);
    password: string;
    let secret: Option<String> = None;
FATAL: password authentication failed for user "app"
Error: invalid token: signature is invalid
read password: inappropriate ioctl for device
refresh token: oauth2: cannot fetch token: 401 Unauthorized
load secret: open /etc/app/secret.yaml: no such file or directory
{"password":["is too short (minimum is 8 characters)"],"token":"can't be blank"}
API_TOKEN: unbound variable
Error: API_KEY is not set
Error: secrets "db-credentials" not found
remote: Invalid username or password.
ERROR 1045 (28000): Access denied for user 'app'@'localhost' (using password: YES)
usage: login --password <password> [--token TOKEN]
at Object.<anonymous> (file:///app/node_modules/@scope/pkg/index.js:12:5)
GET http://localhost:3000/users/me@example.com 404
panic: token: main.go:12
docker create -e "MYSQL_ALLOW_EMPTY_PASSWORD=yes" -e "MYSQL_DATABASE=pandas" -e CI=true
echo "GH_TOKEN=***" >> "$GITHUB_ENV"
Please enter a password (must be at least 5 characters)
Cache not found for input keys: runtime-node_modules-v6-X64-Linux-8f3a9c0d1e2b4f5a6c7d8e9f
    headers = { Authorization: ` + "`Bearer ${client.apiKey}`" + ` };
[ERROR] testPassword(com.example.AuthTest): expected:<200> but was:<401>`
	for line := range strings.Lines(log) {
		require.Equal(t, line, NewMasker(nil).Mask(line))
	}
	require.Equal(t, log, NewMasker(nil).Mask(log))
}

func TestMaskEndsWhereOrdinaryTextResumes(t *testing.T) {
	for _, line := range []string{
		"login with password=VALUE failed: connection refused",
		"token: VALUE was rejected at auth.go:12",
		"token=VALUE src/x9_q.c:12:5: error",
		`expected {"token":"VALUE","ttl":60} to equal {"ttl":30}`,
		"Server=db;Password=VALUE;Database=app",
		"dial postgres://app:VALUE@db:5432/app: no such host; mail ops@example.com",
		"Config(password='VALUE', retries=3)",
		"level=error password=VALUE id=8f3a9c0d err=timeout",
	} {
		for _, secret := range []string{known, `k#9(Lq;2/zX@7&w`} {
			require.Equal(t, strings.Replace(line, "VALUE", masked, 1), NewMasker(nil).Mask(strings.Replace(line, "VALUE", secret, 1)))
		}
	}
}
