package scrub

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

// madeUp returns seeded letters and digits, so that no source file holds what looks like a key.
func madeUp(n int, alphabet string) string {
	random, text := rand.New(rand.NewPCG(uint64(n), 1)), make([]byte, n)
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

func learned(text string) string {
	id := Identity{Environment: map[string]string{}}
	id.Learn([]string{text}, nil)
	return New(id, nil).Output(text)
}

func TestCredentialsAreKnownByWhereTheyStand(t *testing.T) {
	for form, name := range map[string]string{
		"app --api-key %s -v":                        "API_KEY",
		"app --api-key=%s":                           "API_KEY",
		"app -password '%s' x":                       "PASSWORD",
		"app --clientSecret \"%s\"":                  "CLIENT_SECRET",
		"java -Ddb.password=%s -jar a.jar":           "DB_PASSWORD",
		"perfnb ab --env=DB_PASS=%s a b":             "DB_PASS",
		"app mysql://app:%s@db:3306/x":               "MYSQL_PASSWORD",
		"app redis://:%s@cache":                      "REDIS_PASSWORD",
		"origin\thttps://me:%s@example.org/a (push)": "URL_PASSWORD",
		"https://x-access-token:%s@example.org/a":    "URL_PASSWORD",
		"app app:%s@tcp(db)/x":                       "DB_PASSWORD",
		"app 'jdbc:h2:x?user=a&password=%s&b=1'":     "PASSWORD",
		"curl -s -u me:%s example.org":               "CURL_PASSWORD",
		"curl -H 'Authorization: Bearer %s' x":       "AUTHORIZATION_TOKEN",
		"db:\n  password: %s\n":                      "PASSWORD",
		"[client]\npassword = %s\n":                  "PASSWORD",
		"machine h login bob password %s":            "PASSWORD",
		"SMTP_PW=%s":                                 "SMTP_PW",
		"jdbc:oracle:thin:app/%s@db:1521/x":          "ORACLE_PASSWORD",
		"mysql -u app -p%s shop":                     "MYSQL_PASSWORD",
		"A=1\nexport SMTP_PASSWORD=%s\r\nB=2":        "SMTP_PASSWORD",
		`{"user": "a", "password": "%s"}`:            "PASSWORD",
		`{\"password\":\"%s\"}`:                      "PASSWORD",
		`exec.Command("app", "--api-key", "%s")`:     "API_KEY",
	} {
		for _, value := range []string{"app", "hunter" + "2", "swordfish", madeUp(24, alphanumeric)} {
			if got, want := learned(fmt.Sprintf(form, value)), fmt.Sprintf(form, "$"+name); got != want {
				t.Errorf("with %s, got %q, want %q", value, got, want)
			}
		}
	}
	key := madeUp(24, alphanumeric)
	check(t, learned, map[string]string{
		"a --token " + key + "; echo x" + key + "y":   "a --token $TOKEN; echo x${TOKEN}y",
		"a --token " + key + " --token 2" + key[1:]:   "a --token $TOKEN --token $TOKEN_2",
		"https://" + key + "@example.org/a.git":       "https://$URL_TOKEN@example.org/a.git",
		"UID=app;PWD=" + key + ";X=1":                 "UID=app;PWD=$PWD_SECRET;X=1",
		"db --pass=hunter" + "2x":                     "db --pass=$PASS_SECRET",
		"STRIPE_KEY=" + key:                           "STRIPE_KEY=$STRIPE_KEY",
		"DB_PASSWORD=a;b&c<d\n":                       "DB_PASSWORD=$DB_PASSWORD\n",
		"pg://a:p%40ss%2Fw0rd@db says p@ss/w0rd":      "pg://a:$PG_PASSWORD@db says $PG_PASSWORD",
		"postgres://postgres:postgres@db/postgres":    "postgres://postgres:$POSTGRES_PASSWORD@db/postgres",
		"a --password faster is faster":               "a --password $PASSWORD is faster",
		"a --api-key " + key + "\nfrom " + key[:14]:   "a --api-key $API_KEY\nfrom $API_KEY",
		"\x1b[1mPASSWORD\x1b[0m=" + "hunter2 hunter2": "\x1b[1mPASSWORD\x1b[0m=$PASSWORD $PASSWORD",
	})
}

// The shapes are those that the issuers document.
func TestCredentialsAreKnownByTheirShape(t *testing.T) {
	pem := "-----BEGIN RSA " + "PRIVATE KEY-----\n" + madeUp(64, alphanumeric) + "\n" + madeUp(63, alphanumeric) + "\n-----END RSA " + "PRIVATE KEY-----"
	for _, secret := range []string{
		"gh" + "p_" + madeUp(36, alphanumeric), "gl" + "pat-" + madeUp(20, alphanumeric), "sk" + "_live_" + madeUp(24, alphanumeric),
		"AK" + "IA" + madeUp(16, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"), "AI" + "za" + madeUp(35, alphanumeric), pem,
	} {
		if got := learned("it printed " + secret + " twice"); !strings.HasPrefix(got, "it printed $") || strings.Contains(got, secret[8:18]) || strings.Contains(got, "\n") {
			t.Errorf("got %q", got)
		}
	}
	for _, r := range gitleaksRules() {
		compile(r.Regex)
	}
}

func TestOrdinaryTextIsNoCredential(t *testing.T) {
	commit := madeUp(40, "0123456789abcdef")
	check(t, learned, map[string]string{},
		"sort --key 2,2 --key=name data.txt", "llm --max-tokens 4096 --token 500 --auth none", "app --password-file pw.txt --key server.pem",
		"github.com/sourcegraph/conc at "+commit+" ", "sha256: "+madeUp(64, "0123456789abcdef"), "BenchmarkGet/key=short-keys/pass=2-8",
		"token := lexer.Next()", `password = os.Getenv("P")`, "key = cache_key_for_users", "app --password $PW --api-key ${KEY} --secret {s}",
		"Enter the password: it is asked once.", "git@example.org:a/b.git", "https://example.org:8080/a@b", "ssh://git@example.org/a",
		"--- PASS: TestParse (0.00s)", "PASS: 12 of 12", "mysql -p shop", "mkdir -p out", "java.util.HashMap$KeyIterator.next", "PWD=/srv/work",
		"docker run -u 1000:1000 x", "psql --no-password shop", "keys=1024,path=/a/b", "signature=(Ljava/lang/String;)V", "--pattern=a1b2c3d4e5f6",
		"opt --pass=mem2reg a.ll", "opt --pass loop-unroll,gvn a.ll", "signature: Ljava/lang/String;", "BenchmarkSign/key=ed25519", "BenchmarkSign/key=RSA2048", "BenchmarkMap/key=uint64_t")
}

func TestEscapingHidesNoSecret(t *testing.T) {
	const value = "a1 b\"c'd\\e/f<g&h+i=j$ké😀\nl%m!"
	asJSON := func(s string) string { data, _ := json.Marshal(s); return string(data) }
	quote := func(s string) string { quoted, _ := syntax.Quote(s, syntax.LangBash); return quoted }
	forms := []string{
		asJSON(value), asJSON(asJSON(value)), strconv.Quote(value), strconv.QuoteToASCII(value), quote(value), html.EscapeString(value),
		url.QueryEscape(value), url.PathEscape(value), url.QueryEscape(url.QueryEscape(value)), html.EscapeString(asJSON(value)),
		"'" + strings.ReplaceAll(value, "'", `'\''`) + "'",
		// Python's repr, json.dumps, html.escape and shlex.quote.
		`'a1 b"c\'d\\e/f<g&h+i=j$ké😀\nl%m!'`, `"a1 b\"c'd\\e/f<g&h+i=j$k\u00e9\ud83d\ude00\nl%m!"`,
		"a1 b&quot;c&#x27;d\\e/f&lt;g&amp;h+i=j$ké😀\nl%m!", "'a1 b\"c'\"'\"'d\\e/f<g&h+i=j$ké😀\nl%m!'",
	}
	for _, name := range []string{"API_TOKEN", "SETTINGS"} {
		s := New(Identity{Environment: map[string]string{name: value}}, nil)
		for _, form := range forms {
			if got := s.Text(form); strings.Trim(strings.ReplaceAll(got, "&#34;", ""), `$"'\`) != name {
				t.Errorf("%s became %s", form, got)
			}
		}
	}
	key := madeUp(20, alphanumeric)
	s := New(Identity{Environment: map[string]string{"API_TOKEN": key}}, nil)
	for _, user := range []string{"", "a:", "ab:", "abc:"} {
		if got := s.Text(base64.StdEncoding.EncodeToString([]byte(user + key))); !strings.Contains(got, "API_TOKEN") || len(got) > 24 {
			t.Errorf("in Base64 after %q, got %s", user, got)
		}
	}
}

func TestALongRandomArgumentIsTakenForAKey(t *testing.T) {
	scrubbed := func(command string) string { return NewLog(command).Scrub(command) }
	missed := 0
	for n := 20; n < 70; n++ {
		for _, alphabet := range []string{alphanumeric, "0123456789abcdef"} {
			if key := madeUp(n, alphabet); !isRandomWord(key) && !commonHash.MatchString(key) {
				missed++
			}
		}
	}
	if missed > 5 {
		t.Errorf("%d of 100 random keys pass for names", missed)
	}
	key := madeUp(32, alphanumeric)
	check(t, scrubbed, map[string]string{"./client " + key + " 10": "./client $SECRET 10", "./client --id=" + key: "./client --id=$SECRET"},
		"git checkout "+madeUp(40, "0123456789abcdef"), "./app BenchmarkParseJSON1024Bytes TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256 x86_64-unknown-linux-gnu",
		"cat corpus/"+key+".txt", "./app 18446744073709551615123 --max-old-space-size=4096 Base64EncodeUnpadded256")
}
