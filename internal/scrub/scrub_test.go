package scrub

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var (
	distinct = Identity{
		Hosts: []string{"perf-07.corp.example"}, Users: []string{"qlindqvist"}, Homes: []string{"/srv/my home/qlindqvist/"},
		Environment: map[string]string{
			"API_TOKEN": `s3cr3t"<&>value`, "DB_PASS": "hunter2", "USE_AUTH": "enabled", "DATABASE_URL": "postgres://db.internal/app",
			"GOGC": "100", "MODE": "throughput", "GITHUB_SHA": "0123456789abcdef0123456789abcdef01234567", "JAVA_VERSION": "jdk-17.0.9+9",
			"SHELL": "/bin/bash", "GOPATH": "/srv/my home/qlindqvist/go", "SCRATCH": "/scratch/job-42", "ONLY": "parse/small-doc",
		},
	}
	common = Identity{Hosts: []string{"vm"}, Users: []string{"root", "test"}, Homes: []string{"/root"}}
)

func check(t *testing.T, scrub func(string) string, cases map[string]string, unchanged ...string) {
	t.Helper()
	for _, text := range unchanged {
		cases[text] = text
	}
	for text, want := range cases {
		if got := scrub(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestDistinctiveDetailsGoWhereverTheyAre(t *testing.T) {
	check(t, New(distinct, []string{"parse/small-doc", "GET /home/index/all", "ping/perf-07"}).Text, map[string]string{
		"built by qlindqvist on perf-07.":        "built by $USER on $HOSTNAME.",
		"ssh perf-07.corp.example":               "ssh $HOSTNAME",
		"ping/perf-07":                           "ping/$HOSTNAME",
		"/tmp/hsperfdata_qlindqvist/1":           "/tmp/hsperfdata_$USER/1",
		"\x1b[31mqlindqvist\x1b[0m":              "\x1b[31m$USER\x1b[0m",
		"'/srv/my home/qlindqvist/go/bin/x' -v":  "'~/go/bin/x' -v",
		"file:///srv/my home/qlindqvist":         "file://~",
		`Bearer xs3cr3t"<&>value`:                "Bearer x$API_TOKEN",
		"-phunter2x --password hunter2":          "-phunter2x --password $DB_PASS",
		"open postgres://db.internal/app failed": "open $DATABASE_URL failed",
		"/scratch/job-42/a /scratch/job-421":     "$SCRATCH/a /scratch/job-421",
		"-jar /Users/someone/lib/b.jar":          "-jar ~/lib/b.jar",
		`C:\Users\some one\jdk\java.exe`:         `~\jdk\java.exe`,
	},
		"GOGC=100", "throughput is enabled", "commit 0123456789abcdef0123456789abcdef01234567 on jdk-17.0.9+9", "/bin/bash -c",
		"parse/small-doc", "GET /home/index/all", "https://example.org/home/page/1", "perf-070")
}

func TestOrdinaryWordsGoOnlyWhereTheyNameSomeone(t *testing.T) {
	check(t, New(common, nil).Text, map[string]string{
		"root@vm:/root/src$":            "$USER@$HOSTNAME:~/src$",
		"cc -I/root/include x.c":        "cc -I~/include x.c",
		"PATH=/bin:/root/bin":           "PATH=/bin:~/bin",
		"-Duser.name=test":              "-Duser.name=$USER",
		"uid=0(root) gid=0(root)":       "uid=0($USER) gid=0($USER)",
		"cd /home/test; ls ~test":       "cd /home/$USER; ls ~$USER",
		"Linux vm 6.1.0 x86_64":         "Linux $HOSTNAME 6.1.0 x86_64",
		"hostname: vm, http://vm:8888/": "hostname: $HOSTNAME, http://$HOSTNAME:8888/",
	},
		"go test ./test -run Root", "the square root of a vm on a Linux vm", "BenchmarkTree/root", "./root/x", "/rootfs/x", "/root-ca.pem",
		"java.vm.name", "example.org/test@v1.2.0", "objects reachable from the GC root", "node=root")
}

func TestBenchmarkKeepsANameThatItSharesWithTheUser(t *testing.T) {
	id := Identity{Users: []string{"merge"}, Homes: []string{"/home/merge"}}
	check(t, New(id, []string{"Sort/merge"}).Text, map[string]string{"Sort/merge in /home/merge/x": "Sort/merge in ~/x"})
	check(t, New(id, []string{"echo merge"}).Text, map[string]string{"echo merge": "echo $USER"})
}

func TestListedEnvironmentLosesEvenPlainValues(t *testing.T) {
	check(t, New(distinct, nil).Output, map[string]string{"GOGC=100\nsize=3\nMODE=throughput\n": "GOGC=$GOGC\nsize=3\nMODE=$MODE\n"})
}

func TestJSONKeepsItsStructure(t *testing.T) {
	id := Identity{Hosts: []string{"vm"}, Users: []string{"dots"}, Homes: []string{"/root"}, Environment: distinct.Environment}
	check(t, func(s string) string { return string(New(id, nil).JSON([]byte(s))) }, map[string]string{
		`{"dots": "dots", "mark": "dots", "n": 1.10}`:   `{"dots": "$USER", "mark": "dots", "n": 1.10}`,
		`{"\/root\/a.jar": ["s3cr3t\"\u003c&>value"]}`:  `{"~/a.jar": ["$API_TOKEN"]}`,
		`[{"name":"Host (base)","value":"vm"}]`:         `[{"name":"Host (base)","value":"$HOSTNAME"}]`,
		`{"host_name": "vm", "params": {"host": "vm"}}`: `{"host_name": "$HOSTNAME", "params": {"host": "vm"}}`,
	}, `{"name":"kind of host","value":"vm"}`, `"unfinished\`)
}

func TestJSONAgreesWithText(t *testing.T) {
	s, random := New(distinct, nil), rand.New(rand.NewPCG(1, 2))
	pieces := []string{"qlindqvist", distinct.Homes[0], `s3cr3t"<&>value`, `\`, `"`, ":", " ", "\n", "名", "x", "\x00"}
	for range 500 {
		var texts, want, got []string
		for range 3 {
			var text string
			for range random.IntN(5) {
				text += pieces[random.IntN(len(pieces))]
			}
			texts, want = append(texts, text), append(want, s.Text(text))
		}
		data, err := json.Marshal(texts)
		if err == nil {
			err = json.Unmarshal(s.JSON(data), &got)
		}
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	}
}
