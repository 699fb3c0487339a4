package git

import "testing"

func TestAnAddressLosesItsCredentials(t *testing.T) {
	for address, want := range map[string]string{
		"https://example.com/a/b.git":                      "https://example.com/a/b.git",
		"https://ci-token:hunter2@example.com:8443/a/b":    "https://example.com:8443/a/b",
		"https://ghp_abcdef@example.com/a/b?token=hunter2": "https://example.com/a/b",
		"https://git:hunter2@example.com/a/b":              "https://example.com/a/b",
		"https://me:50%off@example.com/a/b":                "",
		"ssh://git@example.com/a/b":                        "ssh://git@example.com/a/b",
		"git@example.com:a/b.git":                          "git@example.com:a/b.git",
		"alice@example.com:a/b.git":                        "example.com:a/b.git",
		"/srv/git/a@b":                                     "/srv/git/a@b",
	} {
		if got := withoutCredentials(address); got != want {
			t.Errorf("%s became %q, want %q", address, got, want)
		}
	}
}
