package secret

import (
	"cmp"
	"encoding/hex"
	"flag"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/output/terminal"
)

var (
	leakSeed  = flag.Uint64("leak-seed", 1, "the seed of the generated secrets")
	leakCount = flag.Int("leak-count", 10_000, "how many secrets to generate")
)

const (
	smallLetters = "abcdefghijklmnopqrstuvwxyz"
	alphanumeric = smallLetters + "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	punctuation  = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
	// leakLen is how many characters of a secret, in a row, count as a leak.
	leakLen = 5
)

var alphabets = []string{
	alphanumeric + punctuation, alphanumeric + punctuation + " ", alphanumeric + punctuation + "äßéñ€ж漢字🔑",
	smallLetters + "0123456789!@#$%^&*(-_=+)", // Django's
	alphanumeric + "!@#$%^&*", alphanumeric + "+/", alphanumeric + "-_", alphanumeric, "0123456789abcdef",
}

var labels = []string{
	"password", "db_password", "Password", "adminPassword", "passwd", "passphrase", "secret", "client_secret", "clientSecret",
	"secret_key", "api_key", "apiKey", "token", "access_token", "authToken", "private_key", "db_pass",
}

// generate returns a secret of 12 to 64 characters, with no space at either end.
func generate(random *rand.Rand) string {
	alphabet := []rune(alphabets[random.IntN(len(alphabets))])
	secret := make([]rune, 12+random.IntN(1+random.IntN(53)))
	for i := range secret {
		for secret[i] == 0 || secret[i] == ' ' && (i == 0 || i == len(secret)-1) {
			secret[i] = alphabet[random.IntN(len(alphabet))]
		}
	}
	return string(secret)
}

// leaks reports whether shown holds a run of the secret that the text around it does not.
func leaks(shown, secret, around string) bool {
	runes := []rune(secret)
	shown = strings.ReplaceAll(shown, masked, "\x00")
	for i := 0; i+leakLen <= len(runes); i++ {
		if run := string(runes[i : i+leakLen]); strings.Contains(shown, run) && !strings.Contains(around, run) {
			return true
		}
	}
	return false
}

func requireNoLeaks(t *testing.T, forms []printedForm) {
	t.Helper()
	random, leaked := rand.New(rand.NewPCG(*leakSeed, 0)), map[string]int{}
	for i := range *leakCount {
		form, name, secret := forms[i%len(forms)], labels[random.IntN(len(labels))], generate(random)
		around := strings.NewReplacer("NAME", name, "UPPER", strings.ToUpper(name)).Replace(form.template)
		log := "starting\n" + strings.Replace(around, "VALUE", form.escape(secret), 1) + "\ndone\n"

		notice, err := terminal.Read(strings.NewReader(log), int64(len(log)), NewMasker(nil))
		require.NoError(t, err)
		var logs strings.Builder
		w := NewMasker(nil).Writer(&logs)
		for line := range strings.Lines(log) {
			_, err = w.Write([]byte(line))
			require.NoError(t, err)
		}
		shown := notice + "\n" + logs.String()
		if leaks(shown, secret, around) || leaks(shown, form.escape(secret), around) {
			if leaked[form.template]++; leaked[form.template] <= 2 {
				t.Errorf("%s\n\tshown as %s", strings.TrimSuffix(log[len("starting\n"):], "\ndone\n"), strings.TrimSuffix(logs.String()[len("starting\n"):], "\ndone\n"))
			}
		}
		require.True(t, strings.HasSuffix(notice, "\ndone"), notice)
	}
	total := 0
	for _, count := range leaked {
		total += count
	}
	require.Zero(t, total, "leaks among %d secrets in %d forms", *leakCount, len(forms))
}

func TestGeneratedLabelledSecretsDoNotLeak(t *testing.T) { requireNoLeaks(t, printedForms) }

func TestGeneratedSecretsInRarerFormsDoNotLeak(t *testing.T) { requireNoLeaks(t, rarerForms) }

func TestPasswordsThatPeopleChooseAreMasked(t *testing.T) {
	for _, secret := range []string{"hunter2", "Summer2024!", "P@ssw0rd", "sunshine", "correct-horse-battery", "84629173", "Tr0ub4dor&3", "pa$$word1"} {
		for _, form := range []string{
			"password: VALUE", "DB_PASSWORD=VALUE", `{"password":"VALUE"}`, "Server=db;Pwd=VALUE;", "<password>VALUE</password>",
			"user=app password=VALUE host=db", "password = 'VALUE'", "mysql://app:VALUE@db/app", "app:VALUE@tcp(db)/app", "+ sshpass -p VALUE ssh -p 2222 host",
		} {
			assert.Equal(t, strings.Replace(form, "VALUE", masked, 1)+"\nthen [masked] again",
				NewMasker(nil).Mask(strings.Replace(form, "VALUE", secret, 1)+"\nthen "+secret+" again"))
		}
	}
}

func TestAPassphraseIsMaskedWhole(t *testing.T) {
	for _, form := range []string{"password: VALUE", "GPG_PASSPHRASE=VALUE", `password = "VALUE"`, "Server=db;Password=VALUE;Database=app"} {
		assert.Equal(t, strings.Replace(form, "VALUE", masked, 1), NewMasker(nil).Mask(strings.Replace(form, "VALUE", "correct horse battery staple", 1)))
	}
}

func TestARememberedWordStaysInsideLongerOnes(t *testing.T) {
	require.Equal(t, "DB_PASSWORD=[masked]\n[masked] monkeypatch", NewMasker(nil).Mask("DB_PASSWORD=monkey\nmonkey monkeypatch"))
}

func TestShortFlagsOfKnownPrograms(t *testing.T) {
	for line, want := range map[string]string{
		"mysql -uapp -phunter2 app":           "mysql -uapp -p[masked] app",
		"docker login -u me -p hunter2 host":  "docker login -u me -p [masked] host",
		"sshpass -p hunter2 ssh -p 2222 host": "sshpass -p [masked] ssh -p 2222 host",
		"redis-cli -a hunter2 ping":           "redis-cli -a [masked] ping",
		"mysql -u app -p database":            "",
		"docker run -p 3306:3306 mysql":       "",
		"mysql app && mkdir -p results":       "",
		"go test ./login -p 1":                "",
		"pytest tests/login -p no:warnings":   "",
	} {
		want = cmp.Or(want, line)
		assert.Equal(t, want, strings.Join(NewMasker(nil).MaskArgv(strings.Fields(line)), " "))
		assert.Equal(t, want, NewMasker(nil).MaskArgv([]string{line})[0])
		assert.Equal(t, want, NewMasker(nil).Mask(line))
	}
}

func TestEveryIssuedPrefixIsMaskedBeforeGeneratedTextOnly(t *testing.T) {
	for _, s := range issuedPrefixes {
		assert.Equal(t, "got [masked].", NewMasker(nil).Mask("got "+s.prefix+strings.Repeat(known, 6)[:s.minRest+8]+"."), s.prefix)
		name := s.prefix + strings.Repeat("handle_request_", 12)
		assert.Equal(t, name, NewMasker(nil).Mask(name))
	}
}

func TestTokensWithTheirMarkInside(t *testing.T) {
	require.Equal(t, "a [masked] b [masked] c", NewMasker(nil).Mask("a "+known[:14]+".atlasv1"+"."+known+random+" b abc8"+"Q~"+known+".x_ c"))
	require.Equal(t, "https://x.webhook.office.com/webhookb2/[masked] b", NewMasker(nil).Mask("https://x.webhook.office.com/webhookb2/"+known+"@"+known+"/x b"))
}

func TestSecretsInDotenv(t *testing.T) {
	require.Empty(t, InDotenv([]string{
		"DEBUG=true", "PORT=3000", "NODE_ENV=production", "DB_HOST=db-1.eu-west-1.example.com", "APP=storefront", "GREETING=Hello there, world",
		"BIND=127.0.0.1:8080", "TIMEOUT_MS=30000000", "AWS_REGION=us-east-1", "API=https://api.example.com/v1/orders", "LOGS=./var/log",
		"MODEL=gpt-4o-2024-08-06", "CONTACT=ops@example.com", "POSTGRES_PASSWORD=postgres", "TZ=Europe/Berlin", "QUEUE=orders_high_priority",
		"CLUSTER=us-east-1", "RUNTIME=python3.12", "SINCE=2026-01-02", "EMPTY=",
	}))
	for _, secret := range []string{known, "k#9(Lq;2/zX@7&w", "3f786850e387550fdab8", "Summer2024!", "correcthorsebatterystaple"} {
		require.Contains(t, InDotenv([]string{"ACME=" + secret}), secret)
	}
	require.Equal(t, []string{known}, InDotenv([]string{"RPC_URL=https://node.example.com/v2/" + known}))
}

func TestAKnownValueIsMaskedInHex(t *testing.T) {
	require.Equal(t, "[masked]0a", NewMasker([]string{known}).Mask(hex.EncodeToString([]byte(known+"\n"))))
}

func TestALongTokenIsKnownByItsEnd(t *testing.T) {
	random, token := rand.New(rand.NewPCG(1, 0)), []byte("eyJ"+"hbGciOiJub25lIn0.eyJ")
	for range 40 << 10 {
		token = append(token, alphanumeric[random.IntN(len(alphanumeric))])
	}
	m, err := NewMasker(nil).Learn(strings.NewReader("got " + string(token) + "\n"))
	require.NoError(t, err)
	require.Equal(t, masked, m.Mask(string(token[len(token)-2000:])))
}
