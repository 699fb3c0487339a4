package explain

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/atomicfile"
	"github.com/perfnb/perfnb/internal/journal"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners"
)

const (
	// maxRows bounds the extra time, and the length of the report.
	maxRows       = 3
	storedVersion = 1
	storedFile    = "explanation.json"
)

// stored is an explanation in the folder of the attempt that it explains.
type stored struct {
	Version int `json:"version"`
	// Options say what was asked for. Rounds is the highest round that any row had by then, and
	// Processes counts those of all rows. The first release's files lack it.
	Options     Options      `json:"options"`
	Rounds      int          `json:"rounds"`
	Processes   int          `json:"processes"`
	Explanation *Explanation `json:"explanation"`
}

// Measured explains the three rows of a measured set that differ most, worst
// regression first. Call it from [runners.Options.After], with a suite that has
// passed [Options.Check], so that nothing is built twice.
//
// The explanation is kept with the set in the store, if that is not empty, and is
// reused for as long as the set is unless it has warnings. With a nil suite, it
// is only looked for there.
func Measured(ctx context.Context, say func(message string), suite *runners.Suite, set *measure.Set, store string, options Options) *Explanation {
	e := newExplainer(options, suite, say)
	path, now := storedPath(store, set), stored{Version: storedVersion, Options: options, Rounds: set.LastRound()}
	now.Processes = lists.Sum(set.Rows, func(row measure.Row) int { return len(row.Runs) })
	before := stored{Processes: now.Processes} // a file without the count is judged by its rounds
	if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &before) == nil && before.Explanation != nil {
		// With no suite there is no effort to compare.
		if suite == nil {
			before.Options.Effort = options.Effort
		}
		same := before.Version == now.Version && before.Options == now.Options && before.Rounds == now.Rounds && before.Processes == now.Processes
		if same && (suite == nil || !slices.ContainsFunc(before.Explanation.Warnings, worthRetrying)) {
			return before.Explanation
		}
	}
	if suite == nil {
		e.warn(measure.Warning{Code: notExplained, Message: "No such explanation is stored with these measurements.", Remedy: "Run once without --reuse."})
		return e.finish()
	}
	ids := rankByChange(set, suite.Probes.Rows)
	if len(ids) > maxRows {
		e.warn(measure.Warning{
			Code:    someRows,
			Message: fmt.Sprintf("Only the %d rows that differ most are explained, of %d.", maxRows, len(ids)),
			Remedy:  "To explain others, choose them with --bench or --param.",
		})
		ids = ids[:maxRows]
	}
	now.Explanation = e.explain(ctx, ids)
	data, err := json.Marshal(now)
	if err == nil && path != "" {
		err = atomicfile.Write(path, data, 0o666)
	}
	if err != nil {
		e.say("the explanation could not be stored: " + err.Error())
	}
	return now.Explanation
}

// worthRetrying reports whether running again could end a warning, as when a tool has
// been installed since.
func worthRetrying(w measure.Warning) bool { return w.Code != someRows }

// storedPath returns "" if the set is not stored.
func storedPath(store string, set *measure.Set) string {
	if store == "" || set.Design == nil {
		return ""
	}
	folder, err := journal.Folder(store, set.Shard.StoredName(set.Name))
	if err != nil {
		return ""
	}
	return filepath.Join(journal.AttemptDir(folder, set.Design.Attempt), storedFile)
}

// rankByChange returns those of the rows that were measured, in the order in
// which a long table of results has them.
func rankByChange(set *measure.Set, rows []measure.ID) (ids []measure.ID) {
	const alpha = 0.05
	pairs, _ := compare.Arms(set, compare.Primary)
	ratios := decide.Tabulate(set, pairs, decide.DefaultMargin, alpha).Rows
	slices.SortStableFunc(ratios, report.ByImportance)
	add := func(id measure.ID) {
		if at := indexOf(rows, id); at >= 0 && indexOf(ids, id) < 0 {
			ids = append(ids, rows[at])
		}
	}
	for _, ratio := range ratios {
		if ratio.Design != report.Identical {
			add(measure.ID{Name: ratio.Name, Params: ratio.Params})
		}
	}
	if len(set.Arms) == 1 {
		for _, row := range set.Rows {
			add(row.ID)
		}
	}
	return ids
}
