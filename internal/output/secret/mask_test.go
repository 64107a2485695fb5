package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/output/terminal"
)

// These are made up. Shapes are joined to their prefixes at run time, to spare secret scanners.
const (
	known  = "Zq7Lw2Xv9Rk4Tb8Nm3Hc6Jd5Fg1Ps0Y"
	random = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	keyRow = random + "+/s9T0u1V2w3X4y5Z6a7B8c9D0e1"
	begin  = "-----BEGIN RSA PRIVATE" + " KEY-----"
	end    = "-----END RSA PRIVATE" + " KEY-----"
)

func tailOf(t *testing.T, log string, secrets ...string) string {
	t.Helper()
	text, err := terminal.Read(strings.NewReader(log), int64(len(log)), NewMasker(secrets))
	require.NoError(t, err)
	requireShowable(t, text)
	require.LessOrEqual(t, len(text), terminal.MaxBytes)
	return text
}

// requireShowable relies on Draw, which changes any text that is not UTF-8 or has control characters.
func requireShowable(t *testing.T, text string) {
	t.Helper()
	require.Equal(t, terminal.Draw(text), text)
}

func requireNoFragment(t *testing.T, text, secret string, size int) {
	t.Helper()
	for i := 0; i+size <= len(secret); i++ {
		require.NotContains(t, text, secret[i:i+size])
	}
}

func TestMaskByPattern(t *testing.T) {
	cases := map[string]string{
		"AKIA" + "A1B2C3D4E5F6G7H8.":                 "[masked].",
		"eyJ" + "hbGciOiJub25lIn0.eyJhIjoxfQ.c2ln":   "[masked]",
		"> Authorization: Basic dTpw":                "> Authorization: Basic [masked]",
		`{"authorization": "Bearer abc"}`:            `{"authorization": "Bearer [masked]"}`,
		"Cookie: a=b; c=d":                           "Cookie: [masked]",
		"postgres://app:p@ss@db/x":                   "postgres://app:[masked]@db/x",
		"https://" + random + "@host/x":              "https://[masked]@host/x",
		"https://host/?access_token=abc&page=2":      "https://host/?access_token=[masked]&page=2",
		"https://hooks.slack.com/services/T0/B0/x y": "https://hooks.slack.com/services/[masked] y",
		"+ API_TOKEN=abc make":                       "+ API_TOKEN=[masked] make",
		`declare -x PGPASSWORD="two \" words"`:       `declare -x PGPASSWORD="[masked]"`,
		"aws_secret_access_key = " + random:          "aws_secret_access_key = [masked]",
		`{"password":"open sesame","n":1}`:           `{"password":"[masked]","n":1}`,
		`{"a":"x\nAPI_TOKEN=abc\ny"}`:                `{"a":"x\nAPI_TOKEN=[masked]\ny"}`,
		`{"a":"x\nghp_` + random + `"}`:              `{"a":"x\n[masked]"}`,
		"+ deploy --token " + random + " now":        "+ deploy --token [masked] now",
		begin + "\n" + keyRow + "\nabcd\n" + end:     begin + "\n[masked]\n" + end,
		begin + "\n" + keyRow + "\nresult 42":        begin + "\n[masked]\nresult 42",
		"web | " + keyRow + "\nweb | aQ==\n| " + end: "web | [masked]\nweb | [masked]\n| " + end,
	}
	for prefix := range strings.FieldsSeq("ghp_ github_pat_ sk- sk-proj- sk-ant-api03- xoxb- AIza ya29. sk_live_ npm_ whsec_ hf_ glpat-") {
		cases["got ("+prefix+random+")"] = "got ([masked])"
	}
	var m *Masker
	for text, want := range cases {
		require.Equal(t, want, m.Mask(text))
		require.Equal(t, want, m.Mask(want))
	}
}

func TestMaskLeavesOrdinaryOutput(t *testing.T) {
	for _, text := range []string{
		"token := next()", "token = next()", "tokens: 1234", "token: unexpected", "if token == other1234 {",
		"connect(password=password, token=self.token)", "MAX_TOKENS=4096", "TOKENIZERS_PARALLELISM=false",
		"PWD=/home/me", "SSH_AUTH_SOCK=/tmp/ssh-X1/agent.1", "GIT_AUTHOR_NAME=Someone", "SSH_KEY=/home/me/.ssh/id",
		"commit 3f786850e387550fdab836ed7e6dc881de23001b", "key: 123e4567-e89b-12d3-a456-426614174000",
		"--- PASS: TestBase64Decode (0.00s)", "auth::tests::oauth2_flow ... ok", "auth_test.go:12: wrong",
		"--token string   the token", "API_TOKEN=$API_TOKEN", "ssh://git@host:22/x", "http://host:80/a@b",
		"task-1234567890abcdefghijklmnop", "sk-learn-compatible-estimator", "npm_config_fetch_retry_maxtimeout_value=1",
		"password: required", "Authorization: denied", "cache_key=3f786850e387550f",
	} {
		require.Equal(t, text, NewMasker([]string{known, "my-production-password", "abc"}).Mask(text))
	}
}

func TestMaskKnownValueInEveryForm(t *testing.T) {
	const odd = `p@ss "wörd"/+&<x>?`
	m := NewMasker([]string{odd, known})
	inJSON, err := json.Marshal(odd)
	require.NoError(t, err)
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for _, form := range []string{odd, url.QueryEscape(odd), url.PathEscape(odd), encode(odd), encode(odd + "\n"), known[:10], known[9:]} {
		require.Equal(t, "a [masked] b", m.Mask("a "+form+" b"))
	}
	require.Equal(t, `"[masked]"`, m.Mask(string(inJSON)))
	for _, user := range []string{"a:", "ab:", "abc:"} {
		require.Regexp(t, `^.{0,6}\[masked\].{0,5}$`, m.Mask(encode(user+odd+"!")))
	}
}

func TestMaskKeepsJSONValid(t *testing.T) {
	m := NewMasker([]string{"12345678", `ab","cd`, "nabcdef"})
	require.Equal(t, `["[masked]","[masked]","[masked]","x[masked]"]`, m.Mask(`[12345678,"ab","cd","x\nabcdef"]`))
}

func TestSecretsIn(t *testing.T) {
	for entry, want := range map[string][]string{
		"GITHUB_TOKEN=" + known:                  {known},
		"STRIPE_KEY=" + known:                    {known},
		"AWS_SECRET_ACCESS_KEY=/" + known:        {"/" + known},
		"PGPASSWORD=123456":                      {"123456"},
		"MYSQL_PWD=open sesame":                  {"open sesame"},
		"npm_config__authToken=abcdefgh":         {"abcdefgh"},
		"CHAT_WEBHOOK_URL=https://h/abc":         {"https://h/abc"},
		"DATABASE_URL=pg://u:p%40ssword@h/db":    {"p%40ssword", "p@ssword"},
		"PWD=/home/me":                           nil,
		"OLDPWD=/home/me":                        nil,
		"SSH_AUTH_SOCK=/tmp/agent.1":             nil,
		"XAUTHORITY=/run/user/1/x":               nil,
		"GIT_AUTHOR_NAME=Some One":               nil,
		"GOOGLE_APPLICATION_CREDENTIALS=/etc/sa": nil,
		"TLS_KEY=certs/server1.pem":              nil,
		"TOKENIZERS_PARALLELISM=false":           nil,
		"MAX_TOKENS=4096000":                     nil,
		"API_TOKEN=abc":                          nil,
		"AUTH=disabled":                          nil,
		"POSTGRES_PASSWORD=postgres":             nil,
		"CACHE_KEY=" + random:                    nil,
	} {
		require.ElementsMatch(t, want, InEnv([]string{entry}), entry)
	}
}

func TestMaskArgv(t *testing.T) {
	for line, want := range map[string]string{
		"x|--token|abc|next":                     "x|--token|[masked]|next",
		"x|--password=two words":                 "x|--password=[masked]",
		"curl|-H|Authorization: Bearer x":        "curl|-H|Authorization: Bearer [masked]",
		"curl|-H|X-Api-Key: abc|-u|me:pw":        "curl|-H|X-Api-Key: [masked]|-u|me:[masked]",
		"env|NAME_TOKEN=x|https://u:pw@h":        "env|NAME_TOKEN=[masked]|https://u:[masked]@h",
		"sh|-c|x --api-key 'a b' && y":           "sh|-c|x --api-key '[masked]' && y",
		"echo|" + known:                          "echo|[masked]",
		"x|--token-file|t|--max-tokens|9|-u|1:1": "",
		"x|--key|tests|--password-stdin|host":    "",
		"x|--token|--verbose|--no-auth|target":   "",
	} {
		if want == "" {
			want = line
		}
		argv := strings.Split(line, "|")
		require.Equal(t, want, strings.Join(NewMasker([]string{known}).MaskArgv(argv), "|"))
		require.Equal(t, line, strings.Join(argv, "|"))
	}
	require.Equal(t, []string{"first one", "second"}, InArgv([]string{"x", "--token", "first one", "A_SECRET=second"}))
}

func TestReadLeavesNoFragment(t *testing.T) {
	for name, log := range map[string]string{
		"split by colour":   known[:5] + "\x1b[31m\x1b[K" + known[5:] + "\n",
		"overwritten start": known + "\r" + strings.Repeat(".", len(known)-4),
		"erased end":        known + "\x1b[5G\x1b[K",
		"drawn in pieces":   known[:4] + "x\b" + known[4:],
	} {
		t.Run(name, func(t *testing.T) {
			text := tailOf(t, log, known)
			require.Contains(t, text, "[mas")
			requireNoFragment(t, text, known, 3)
		})
	}
	require.Equal(t, "done[masked]", tailOf(t, "ghp_"+random+"\rdone"))
}

func TestReadMasksKeysWhoseStartIsOutOfSight(t *testing.T) {
	key := begin + "\n" + strings.Repeat(keyRow+"\n", 400) + end
	text := tailOf(t, key+"\nresult\n")
	requireNoFragment(t, text, keyRow, 4)
	require.True(t, strings.HasSuffix(text, "\nresult"))
	require.Equal(t, "> [masked]", tailOf(t, "> the second long line\n", "the first long line\nthe second long line"))
}
