package jmh

import (
	"math"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/runners"
)

func TestForksTakeTurnsWhereTheirTimeCanBeToldApart(t *testing.T) {
	needJava(t)
	classpath, err := compileTestdata("turns")
	if err != nil {
		t.Fatal(err)
	}
	harness := Harness{Arms: []Arm{{Classpath: classpath, Flags: []string{"-Dwork=1"}}, {Classpath: classpath, Flags: []string{"-Dwork=4"}}}}
	set, err := runners.Run(t.Context(), runners.Experiment{Name: "turns", Harness: harness, Rounds: 2, Lockstep: runners.LockstepOn}, runners.Options{})
	if err != nil {
		t.Fatal(err)
	}
	obstacles := map[string]string{"plain": "", "pair": "", "eachCall": "reads the clock itself", "sleeping": "waits for something"}
	pairs, _ := compare.Arms(set, compare.Primary)
	if len(pairs) != len(obstacles) {
		t.Fatalf("%d rows were compared", len(pairs))
	}
	for _, pair := range pairs {
		row := set.Rows[pair.Row]
		name := row.Name[strings.LastIndex(row.Name, ".")+1:]
		if want := obstacles[name]; (want == "") != (row.Turns.Seconds > 0) || !strings.Contains(row.Turns.Obstacle, want) {
			t.Errorf("%s has the turns %+v", name, *row.Turns)
		}
		if name != "sleeping" && math.Abs(math.Log(4*pair.Estimate.Speedup)) > math.Ln2 {
			t.Errorf("four times the work gives %s a speedup of %.2f", name, pair.Estimate.Speedup)
		}
	}
}
