package scrub

import "testing"

func TestFilesThatHoldSecretsAreKnown(t *testing.T) {
	for path, want := range map[string]bool{
		"secret.pem": true, "tls/server.key": true, "credentials.json": true, "prod.env": true, ".env.local": true, "id_ed25519": true,
		"/home/a/.aws/config": true, "gh_token.txt": true, "store.P12": true, "secrets/db": true,
		"keys.txt": false, "tokens.txt": false, "tokenizer.py": false, "secretary.csv": false, "environment.yml": false,
	} {
		if SecretFile(path) != want {
			t.Errorf("SecretFile(%q) is %v", path, !want)
		}
	}
	for text, want := range map[string]bool{
		"-----BEGIN EC " + "PRIVATE KEY-----\n":    true,
		`{"client_secret": "made up"}`:             true,
		"db:\r\n  Password: made-up\r\n":           true,
		"<password>made-up</password>":             true,
		"url = postgres://app:made-up@db/x":        true,
		"export GH_TOKEN=madeup0123456789madeup":   true,
		"Authorization: Bearer madeup012345madeup": true,
		"PASSWORD=$DB_PASSWORD\n":                  false,
		"password = getpass()\n":                   false,
		`password = os.environ["P"]`:               false,
		"token = lexer.current\n":                  false,
		"name,password,age\n":                      false,
		"see https://example.com:8080/a@b":         false,
	} {
		if HoldsSecret([]byte(text)) != want {
			t.Errorf("HoldsSecret(%q) is %v", text, !want)
		}
	}
}
