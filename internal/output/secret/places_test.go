package secret

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// shownAs returns a log as `logs` shows it when it arrives line by line, once it is sure that the tail agrees.
func shownAs(t *testing.T, log string) string {
	t.Helper()
	var shown strings.Builder
	w := NewMasker(nil).Writer(&shown)
	for line := range strings.Lines(log) {
		_, err := w.Write([]byte(line))
		require.NoError(t, err)
	}
	require.NoError(t, w.Flush())
	assert.Equal(t, shown.String(), tailOf(t, log))
	return shown.String()
}

func TestSecretsKnownByTheirPlaceAreMasked(t *testing.T) {
	for _, form := range []string{
		`CalledProcessError: Command '['curl', '-sf', '-u', 'me:VALUE', 'https://example.com']' returned non-zero exit status 22.`,
		`args=('/usr/bin/curl', '--user', 'me:VALUE')`, `"Cmd":["curl","--user=me:VALUE","-f"]`, `spawnargs: [ '-u', 'me:VALUE', 'https://example.com' ]`,
		`['mysql', '-uapp', '-pVALUE', 'app']`, `['sshpass', '-p', 'VALUE', 'ssh', '-p', '2222']`, `['deploy', '--password', 'VALUE']`,
		"+ curl --user=me:VALUE https://example.com", "+ curl -ume:VALUE https://example.com",
		`{'user': 'app', 'pw': 'VALUE'}`, `{"pw":"VALUE"}`, "user=app pw=VALUE", "PW=VALUE", `{'pwd': 'VALUE'}`,
		"db.example.com:5432:app:me:VALUE", "*:*:*:postgres:VALUE", "+ echo 'localhost:5432:*:me:VALUE' > .pgpass",
		"+ sqlplus -s app/VALUE@db.example.com/orders",
	} {
		for _, secret := range []string{known, "Summer2024!", "sunshine", "k#9(Lq;2/zX7&w"} {
			log := form + "\nthen VALUE again"
			assert.Equal(t, strings.ReplaceAll(log, "VALUE", masked), shownAs(t, strings.ReplaceAll(log, "VALUE", secret)))
		}
	}
	assert.Equal(t, "10.0.0.7:6543:app:me:[masked]", shownAs(t, `10.0.0.7:6543:app:me:a\:b`))
}

func TestTextThatOnlyResemblesThosePlacesStays(t *testing.T) {
	for _, line := range []string{
		`['docker', 'run', '-u', 'app:staff', '-p', '80:80']`, `['mkdir', '-p', 'results']`, `["ssh", "-u", "1000:1000"]`, `['--password', '--verbose']`,
		"pr, pw := io.Pipe()", "pw: pw,", "h1:Zq7Lw2Xv9Rk4Tb8Nm3Hc6Jd5Fg1Ps0/pw==", `{'pwd': '/home/me/app'}`, `{"pwd": "build/out"}`,
		"main.go:1234:5:error:undefined", "app.py:5432:else:return:value", "0:0:0:0:1234:ffff:c000:0201", "2001:4860:abcd:ef01:beef:1:2:3", "sshd:*:19000:0:99999:7:::", "at 12:30:45:123:456",
	} {
		assert.Equal(t, line, shownAs(t, line))
	}
}

func TestTheValuesOfAKubernetesSecretAreMasked(t *testing.T) {
	for _, manifest := range []string{
		"apiVersion: v1\ndata:\n  stripe: VALUE\n  tls.key: VALUE\nkind: Secret\nmetadata:\n  name: shop",
		"apiVersion: v1\nkind: Secret\nmetadata:\n  name: shop\ndata:\n  # for the shop\n  stripe: \"VALUE\"\n\n  other: |\n    VALUE\ntype: Opaque",
		"apiVersion: v1\nitems:\n- apiVersion: v1\n  data:\n    stripe: VALUE\n  kind: Secret\n  metadata:\n    name: shop\nkind: List",
		"ci | apiVersion: v1\nci | kind: Secret\nci | stringData:\nci |   stripe: VALUE\nci |   mode: production\nci | type: Opaque",
		"{\n  \"apiVersion\": \"v1\",\n  \"data\": {\n    \"stripe\": \"VALUE\"\n  },\n  \"kind\": \"Secret\"\n}",
		`{"apiVersion":"v1","data":{"a":"VALUE","b":"VALUE"},"kind":"Secret","metadata":{"name":"shop"}}`,
	} {
		for _, secret := range []string{known, "Summer2024!", "\x00\xfe\x81 binary \x90\x07"} {
			encoded := base64.StdEncoding.EncodeToString([]byte(secret))
			assert.Equal(t, strings.ReplaceAll(manifest, "VALUE", masked), shownAs(t, strings.ReplaceAll(manifest, "VALUE", encoded)))
		}
	}
	encoded := base64.StdEncoding.EncodeToString([]byte(known))
	assert.Equal(t, "apiVersion: v1\ndata:\n  a: [masked]\nsent [masked]", shownAs(t, "apiVersion: v1\ndata:\n  a: "+encoded+"\nsent "+known))
	for _, other := range []string{
		"apiVersion: v1\ndata:\n  mode: disabled\n  level: info\n  size: \"1024\"\nkind: ConfigMap",
		"apiVersion: v1\nkind: ConfigMap\ndata:\n  logo: " + encoded,
		`{"data":{"id":"` + encoded + `"}}`,
	} {
		assert.Equal(t, other, shownAs(t, other))
	}
}

func TestWhatKubectlPrintsOfASecretIsMaskedWithNoLabel(t *testing.T) {
	for line, want := range map[string]bool{
		"kubectl get secret shop -o jsonpath={.data.stripe}":                 true,
		"kubectl -n prod get -ojsonpath='{.data.a}' secret/shop | base64 -d": true,
		"oc get secrets shop --template={{.data.a}}":                         true,
		"kubectl get secret shop \\\n  --output json | jq -r .data.stripe":   true,
		"kubectl get secrets": false,
		"kubectl get pod secret-store -o jsonpath={.metadata.resourceVersion}": false,
	} {
		assert.Equal(t, want, PrintsBareSecrets([]string{"bash", "-c", line}), line)
	}
	m := NewMasker(nil).ForOutput(Format{BareSecrets: true})
	for _, secret := range []string{known, "Summer2024!", "kq7Zp/2m#Xv(9Lr4;Tn8&Wb3Yc"} {
		encoded := base64.StdEncoding.EncodeToString([]byte(secret))
		require.Equal(t, encoded, NewMasker(nil).Clean(encoded), "no other rule masks it")
		assert.Equal(t, masked, m.Clean(secret))
		for _, form := range []string{"VALUE", "VALUE VALUE", `{"a":"VALUE","stripe":"VALUE"}`, "NAME   DATA\nshop   VALUE"} {
			assert.Equal(t, strings.ReplaceAll(form, "VALUE", masked), m.Clean(strings.ReplaceAll(form, "VALUE", encoded)))
		}
	}
	assert.Equal(t, masked, m.Clean(base64.StdEncoding.EncodeToString([]byte("admin"))))
	for _, ordinary := range []string{
		`Error from server (NotFound): secrets "shop-database" not found`,
		"The connection to the server localhost:8080 was refused - did you specify the right host or port?",
		"deployment.apps/shop configured",
	} {
		assert.Equal(t, ordinary, m.Clean(ordinary))
	}
}

func TestAPasswordThatIsAWordLeavesNamesReadable(t *testing.T) {
	m := NewMasker(InDotenv([]string{"POSTGRES_PASSWORD=inventory"}))
	const names = `File "/srv/inventory/models.py", inventory/models.py:3, inventory.models, app.inventory, test_inventory, inventory-api, ./inventory`
	require.Equal(t, names, m.Mask(names))
	for _, form := range []string{"VALUE", "it is VALUE.", "postgres://app:VALUE@db", "app/VALUE@db", "-pVALUE", "'VALUE'"} {
		require.Equal(t, strings.Replace(form, "VALUE", masked, 1), m.Mask(strings.Replace(form, "VALUE", "inventory", 1)))
	}

	m = NewMasker(InDotenv([]string{"POSTGRES_PASSWORD=inventory", "POSTGRES_DB=inventory", "API_TOKEN=" + known, "API_USER=" + known}))
	require.Equal(t, `database "inventory" does not exist [masked]`, m.Mask(`database "inventory" does not exist `+known))
	require.Equal(t, "POSTGRES_PASSWORD=[masked]", m.Mask("POSTGRES_PASSWORD=inventory"))
}

// These are random draws that happen to read a little like words.
func TestGeneratedValuesThatReadLikeWordsAreMasked(t *testing.T) {
	for form, secret := range map[string]string{
		"##vso[task.setvariable variable=authToken]VALUE": "FSSixirrp8ptr",
		"::set-output name=adminPassword::VALUE":          `t ,o^rxOWm'gTrb8q>f:Y}9Rv8jr)$XrnQ6"AF`,
		"aws configure set aws_secret_access_key VALUE":   "sioveltx3297Par",
		"+ mysql -uapp -p'VALUE' app":                     "-h=!-z__yctgh3gh",
		"user%5BapiKey%5D=VALUE&commit=Save":              "hsesvAvBUThna",
		"set -gx CLIENTSECRET 'VALUE'":                    "BAseveTyHLSis",
		"config: {User:app secret:VALUE Port:5432}":       `xESe2.o\Umab'i&'^U@%.rvGX3|d(Pm@)sL0&R0%dE;pkwmb`,
	} {
		assert.Equal(t, strings.Replace(form, "VALUE", masked, 1), shownAs(t, strings.Replace(form, "VALUE", secret, 1)))
	}
}
