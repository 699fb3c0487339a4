package nb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/host"
	"github.com/perfnb/perfnb/kernel/internal/collected"
	"github.com/perfnb/perfnb/kernel/internal/settings"
	"github.com/perfnb/perfnb/runners"
)

// Collect runs work that is not an experiment in rounds, such as sampling heaps,
// and stores its result as JSON in place of any earlier one of that name. No
// experiment runs meanwhile, and what work passes to say is shown as progress.
// Under `perfnb run --reuse` it returns the stored result instead, if the cell's
// code and the parameters are those that it was collected with.
//
// Call it below %%, and get the result in later cells with [Collected].
func Collect[T any](name string, work func(ctx context.Context, say func(string)) (T, error)) T {
	if s := current(); s.Reuse {
		stored := mustRead[T](name, "run once without --reuse")
		failIf(checkReuse(s, name, stored.Question))
		s.NoteData(collectedName(name), true, stored.Started)
		Show(report.Block{Warnings: &report.Warnings{Items: []measure.Warning{{
			Code: "reused",
			Message: fmt.Sprintf("The data of %s, from %s UTC, were reused. They were not checked against the present code.",
				name, stored.Started.Format("2006-01-02 15:04")),
			Remedy: "To collect them anew, run without --reuse.",
		}}}})
		return stored.Value
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	value, err := collect(ctx, name, work)
	if ctx.Err() != nil && err != nil {
		err = errors.New("interrupted; nothing new was stored")
	}
	failIf(err)
	return value
}

// Collected returns what [Collect] stored under a name.
func Collected[T any](name string) T {
	stored := mustRead[T](name, "first run the cell that collects it")
	current().NoteData(collectedName(name), false, stored.Started)
	return stored.Value
}

// collectedName keeps collected data apart from an experiment of the same name.
func collectedName(name string) string { return fmt.Sprintf("nb.Collect(%q)", name) }

// checkReuse refuses stored data that may not be what this call collected.
func checkReuse(s *settings.Settings, name string, stored settings.Question) error {
	var why string
	switch changes := s.Question(true).Changes(stored); {
	case stored == nil:
		why = "the store does not say that this cell collected it"
	case changes != nil:
		why = "since it was collected, there is a change in " + report.List(changes, 3)
	case s.HasMade(collectedName(name)):
		why = "it is collected twice, and a name keeps only its latest data"
	default:
		return nil
	}
	return fmt.Errorf("%s cannot be reused: %s; run without --reuse", name, why)
}

func collect[T any](ctx context.Context, name string, work func(context.Context, func(string)) (T, error)) (value T, err error) {
	s := current()
	if err := collected.Prepare(s.Store, name); err != nil {
		return value, err
	}
	say := func(message string) { progress(runners.Progress{Experiment: name, Message: message}) }
	defer progress(runners.Progress{Experiment: name, Done: true})
	release, err := host.Reserve(ctx, func() { say("waiting for another experiment on this host to finish") })
	if err != nil {
		return value, err
	}
	defer release()
	started := time.Now().UTC()
	if value, err = work(ctx, say); err != nil {
		return value, err
	}
	if err := collected.Write(s.Store, s.Shard.StoredName(name), started, s.Question(true), value); err != nil {
		return value, fmt.Errorf("cannot store %s: %w", name, err)
	}
	s.NoteData(collectedName(name), true, started)
	return value, nil
}

func mustRead[T any](name, ifMissing string) collected.File[T] {
	s := current()
	stored, err := collected.Read[T](s.Store, s.Shard.StoredName(name))
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("nothing named %q has been collected in %s; %s", name, s.Store, ifMissing)
	}
	failIf(err)
	return stored
}
