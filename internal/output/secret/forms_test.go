package secret

import (
	"encoding/json"
	"html"
	"net/url"
	"strconv"
	"strings"
)

// A printedForm is one way in which a program prints a labelled secret. NAME and VALUE
// in its template stand for the label and for the secret as escape writes it.
type printedForm struct {
	template string
	escape   func(string) string
}

func verbatim(s string) string { return s }

func jsonString(s string) string {
	encoded, _ := json.Marshal(s)
	return string(encoded[1 : len(encoded)-1])
}

func goString(s string) string { q := strconv.Quote(s); return q[1 : len(q)-1] }

func jsonTwice(s string) string { return jsonString(jsonString(s)) }

var (
	singleQuoted = strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace
	shellQuoted  = strings.NewReplacer(`'`, `'\''`).Replace
	shellDouble  = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`").Replace
	sqlQuoted    = strings.NewReplacer(`'`, `''`).Replace
)

// printedForms are grouped by who prints them. UPPER is the label in capitals.
var printedForms = []printedForm{
	// Shells and the environment.
	{"UPPER=VALUE", verbatim},
	{"export UPPER='VALUE'", shellQuoted},
	{"+ UPPER='VALUE' make deploy", shellQuoted},
	{"+ export 'UPPER=VALUE'", shellQuoted},
	{`declare -x UPPER="VALUE"`, shellDouble},
	{"docker run -e UPPER=VALUE --rm app:latest", verbatim},
	{"+ deploy --NAME=VALUE --verbose", verbatim},
	{"+ deploy --NAME 'VALUE' production", shellQuoted},
	{`$env:UPPER = "VALUE"`, verbatim},
	{"ENV UPPER VALUE", verbatim},
	{"UPPER := VALUE", verbatim},
	// Settings files.
	{"NAME: VALUE", verbatim},
	{"  NAME: VALUE\n  user: app", verbatim},
	{"  NAME: 'VALUE' # rotated in May", sqlQuoted},
	{"  NAME: |\n    VALUE\n  user: app", verbatim},
	{"- name: UPPER\n  value: \"VALUE\"", goString},
	{"NAME = VALUE", verbatim},
	{"spring.datasource.NAME=VALUE", verbatim},
	{`  + NAME = "VALUE"`, goString},
	{"<NAME>VALUE</NAME>", verbatim},
	{"<server><NAME>VALUE</NAME><id>central</id></server>", html.EscapeString},
	{"<NAME><![CDATA[VALUE]]></NAME>", verbatim},
	{`<add key="NAME" value="VALUE" />`, html.EscapeString},
	{`<user name="app" NAME="VALUE" roles="admin"/>`, html.EscapeString},
	// JSON.
	{`{"user":"app","NAME":"VALUE","port":5432}`, jsonString},
	{`  "NAME": "VALUE",`, jsonString},
	{`  "NAME": "VALUE",`, verbatim},
	{`{"headers":{"NAME":["VALUE"],"Accept":["*/*"]}}`, jsonString},
	{"  \"NAME\": [\n    \"VALUE\"\n  ],", jsonString},
	{`{"level":"debug","body":"{\"NAME\":\"VALUE\",\"user\":\"app\"}"}`, jsonTwice},
	{`[{"name":"UPPER","value":"VALUE"}]`, jsonString},
	{`"Env": ["PATH=/bin", "UPPER=VALUE", "HOME=/root"]`, jsonString},
	{"\x1b[34;1m\"NAME\"\x1b[0m\x1b[1;39m: \x1b[0m\x1b[0;32m\"VALUE\"\x1b[0m", jsonString},
	// Languages.
	{"UPPER = 'VALUE'", verbatim},
	{"{'user': 'app', 'NAME': 'VALUE', 'port': 5432}", singleQuoted},
	{"Settings(user='app', NAME='VALUE', debug=False)", singleQuoted},
	{"{b'NAME': b'VALUE'}", singleQuoted},
	{"[('host', 'db'), ('NAME', 'VALUE')]", singleQuoted},
	{"os.environ['UPPER'] = 'VALUE'", singleQuoted},
	{`NAME: str = "VALUE"`, goString},
	{`{:user=>"app", :NAME=>"VALUE"}`, goString},
	{`#<Config @NAME="VALUE", @port=5432>`, goString},
	{`Parameters: {"NAME" => "VALUE"}`, goString},
	{"    [NAME] => VALUE", verbatim},
	{"  [\"NAME\"]=>\n  string(24) \"VALUE\"", verbatim},
	{"{ user: 'app', NAME: \x1b[32m'VALUE'\x1b[39m }", singleQuoted},
	{"config: {User:app NAME:VALUE Port:5432}", verbatim},
	{"map[host:db NAME:VALUE user:app]", verbatim},
	{`http.Header{"NAME":[]string{"VALUE"}}`, goString},
	{`Config { NAME: Some("VALUE"), port: 5432 }`, goString},
	{"Config[user=app, NAME=VALUE, port=5432]", verbatim},
	{`private static final String UPPER = "VALUE";`, goString},
	// Logs, requests and connection strings.
	{"level=info NAME=VALUE status=200", verbatim},
	{`time=12:00:01 NAME="VALUE" msg="signing in"`, goString},
	{"2026-01-02 12:00:01 INFO using NAME: VALUE", verbatim},
	{"The NAME is VALUE", verbatim},
	{"| NAME | VALUE |", verbatim},
	{"GET /login?user=app&NAME=VALUE&page=2 HTTP/1.1", url.QueryEscape},
	{"> X-Api-Key: VALUE", verbatim},
	{"> Authorization: Bearer VALUE", verbatim},
	{"Cookie: theme=dark; session=VALUE", url.QueryEscape},
	{"Server=db;User Id=app;Password=VALUE;Encrypt=true", verbatim},
	{"Driver={ODBC};Uid=app;Pwd=VALUE;", verbatim},
	{"postgres://app:VALUE@db:5432/app", verbatim},
	{"cannot reach redis://:VALUE@cache.internal:6379: connection refused", verbatim},
	{"app:VALUE@tcp(db:3306)/app", verbatim},
	{"CREATE USER app WITH PASSWORD 'VALUE';", sqlQuoted},
	{"CREATE USER 'app'@'%' IDENTIFIED BY 'VALUE';", sqlQuoted},
	{"machine example.com login app password VALUE", verbatim},
	{"+ mysql -uapp -p'VALUE' app", shellQuoted},
	{"+ curl -u 'app:VALUE' https://example.com", shellQuoted},
}

// rarerForms are printed by fewer programs, or put more between the label and the value.
var rarerForms = []printedForm{
	{"UPPER=\"VALUE\"\r", shellDouble},
	{"+ UPPER=$'VALUE'", singleQuoted},
	{"set -gx UPPER 'VALUE'", singleQuoted},
	{"C:\\> set UPPER=VALUE", verbatim},
	{"UPPER                    VALUE", verbatim},
	{"NAME\tVALUE", verbatim},
	{"NAME ........ VALUE", verbatim},
	{"NAME : VALUE", verbatim},
	{"      UPPER:  VALUE", verbatim},
	{"web-1  | UPPER=VALUE", verbatim},
	{"java -Dapp.NAME=VALUE -jar app.jar", verbatim},
	{"helm upgrade app --set auth.NAME=VALUE --wait", verbatim},
	{"kubectl create secret generic app --from-literal=NAME='VALUE'", shellQuoted},
	{"Command '['deploy', '--NAME', 'VALUE']' returned non-zero exit status 1.", singleQuoted},
	{`execve("/bin/app", ["app"], ["UPPER=VALUE", "HOME=/root"]) = 0`, goString},
	{`%{NAME: "VALUE", port: 5432}`, goString},
	{`[{NAME,<<"VALUE">>},{port,5432}]`, goString},
	{`{:NAME "VALUE", :port 5432}`, goString},
	{`$VAR1 = { 'NAME' => 'VALUE' };`, singleQuoted},
	{`Config(host=db, NAME=VALUE)`, verbatim},
	{`Config { Host = db, NAME = VALUE, Port = 5432 }`, verbatim},
	{`["NAME": "VALUE", "port": "5432"]`, goString},
	{`NAME: Optional("VALUE")`, goString},
	{`NAME=SecretStr('VALUE')`, singleQuoted},
	{`NAME: (string) (len=24) "VALUE",`, goString},
	{`$ NAME: chr "VALUE"`, goString},
	{`Map(NAME -> VALUE, port -> 5432)`, verbatim},
	{`#define UPPER "VALUE"`, goString},
	{`define('UPPER', 'VALUE');`, singleQuoted},
	{"const NAME = `VALUE`;", verbatim},
	{`  ~ NAME = "old" -> "VALUE"`, goString},
	{"-NAME: unset\n+NAME: VALUE", verbatim},
	{"<key>NAME</key>\n<string>VALUE</string>", html.EscapeString},
	{"<wsse:NAME Type=\"text\">VALUE</wsse:NAME>", html.EscapeString},
	{"<NAME>\n  VALUE\n</NAME>", html.EscapeString},
	{`<input type="hidden" name="NAME" value="VALUE">`, html.EscapeString},
	{`{&quot;NAME&quot;:&quot;VALUE&quot;}`, html.EscapeString},
	{`{"ParameterKey":"NAME","ParameterValue":"VALUE"}`, jsonString},
	{`ok: [web] => {"msg": "NAME is VALUE"}`, jsonString},
	{"Generated NAME for admin: VALUE", verbatim},
	{"Your NAME (keep it safe): VALUE", verbatim},
	{"Using NAME [VALUE]", verbatim},
	{"API key: VALUE", verbatim},
	{"Secret Access Key: VALUE", verbatim},
	{"NAME: \u201cVALUE\u201d", verbatim},
	{"**NAME**: `VALUE`", verbatim},
	{"NAME[0]=VALUE", verbatim},
	{"user%5BNAME%5D=VALUE&commit=Save", url.QueryEscape},
	{"jdbc:sqlserver://db;user=app;NAME=VALUE;encrypt=true", verbatim},
	{"host=db user=app NAME='VALUE' sslmode=require", singleQuoted},
	{"mongodb+srv://app:VALUE@cluster0.example.net/?retryWrites=true", verbatim},
	{"Content-Disposition: form-data; name=\"NAME\"\n\nVALUE", verbatim},
	{`NAME <- "VALUE"`, goString},
	{`(NAME . "VALUE")`, goString},
	{`NAME=["VALUE"]`, goString},
	{`{NAME=[VALUE], Accept=[json]}`, verbatim},
	{`local NAME = 'VALUE'`, singleQuoted},
	{`@{NAME=VALUE; User=app}`, verbatim},
	{`NAME = VALUE;`, verbatim},
	{`NAME "VALUE";`, goString},
	{`requirepass VALUE`, verbatim},
	{`//registry.example.com/:_authToken=VALUE`, verbatim},
	{`Environment="UPPER=VALUE"`, goString},
	{`ARG UPPER=VALUE`, verbatim},
	{`::set-output name=NAME::VALUE`, verbatim},
	{`##vso[task.setvariable variable=NAME]VALUE`, verbatim},
	{`NAME,VALUE`, verbatim},
	{`"NAME","VALUE"`, goString},
	{`│ NAME │ 'VALUE' │`, singleQuoted},
	{`NAME  | VALUE`, verbatim},
	{`E       NAME = 'VALUE'`, singleQuoted},
	{`AssertionError: {'NAME': 'VALUE'} != {}`, singleQuoted},
	{`UPDATE users SET NAME = 'VALUE' WHERE id = 1`, sqlQuoted},
	{`[["NAME", "VALUE"], ["id", 1]]`, goString},
	{`req.setHeader("X-Auth-Token", "VALUE");`, goString},
	{`curl -H 'X-Api-Key: VALUE' https://example.com`, shellQuoted},
	{`curl -d "NAME=VALUE&user=app" https://example.com`, url.QueryEscape},
	{`<property name="NAME">VALUE</property>`, html.EscapeString},
	{"<name>NAME</name>\n<value>VALUE</value>", html.EscapeString},
	{`<td>NAME</td><td>VALUE</td>`, html.EscapeString},
	{`-NAME "VALUE" -Force`, verbatim},
	{`/p:NAME=VALUE`, verbatim},
	{`NAME:"VALUE" user:"app"`, goString},
	{`val NAME: String = "VALUE"`, goString},
	{`'NAME' => 'VALUE',`, singleQuoted},
	{`Enter NAME: VALUE`, verbatim},
	{`login failed for app with NAME "VALUE": denied`, goString},
	{`next=%2Fcb%3FNAME%3DVALUE`, url.QueryEscape},
	{`"NAME": {"value": "VALUE"}`, jsonString},
	{`aws configure set aws_secret_access_key VALUE`, verbatim},
}
