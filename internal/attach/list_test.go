package attach

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestJVMsTellsALauncherFromItsProgram(t *testing.T) {
	got := parseJVMs("30 clojure.main -i init.clj\n10 clojure.main -m leiningen.core.main repl\n99 jdk.jcmd/sun.tools.jcmd.JCmd -l\n",
		" 1 0 9-00:00:00 00:00:01\n10 1 1-02:03:04 00:00:05\n20 10 01:00 00:00:00\n30 20 00:59 1:02.50\n")
	want := []JVM{
		{PID: 10, Main: "clojure.main", Args: "-m leiningen.core.main repl", Age: 26*time.Hour + 184*time.Second, CPU: 5 * time.Second},
		{PID: 30, StartedBy: 10, Main: "clojure.main", Args: "-i init.clj", Age: 59 * time.Second, CPU: 62500 * time.Millisecond},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
