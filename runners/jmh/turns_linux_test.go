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
		for _, s := range row.Series { // the first round is the start of the trial's forks
			if len(s.Processes) != 2 || len(s.Processes[0].Values) != 2 || len(s.Processes[1].Values) != 2 {
				t.Errorf("%s should have two forks of two iterations, and has %+v", name, s.Processes)
			}
		}
		if name != "sleeping" && math.Abs(math.Log(4*pair.Estimate.Speedup)) > math.Ln2 {
			t.Errorf("four times the work gives %s a speedup of %.2f", name, pair.Estimate.Speedup)
		}
	}
}
