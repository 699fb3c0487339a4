package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/runners/internal/observe"
	"github.com/perfnb/perfnb/runners/internal/paths"
	"github.com/perfnb/perfnb/runners/internal/script"
	"github.com/perfnb/perfnb/runners/internal/shared"
	"github.com/perfnb/perfnb/runners/process"
)

// setup is one run of the setup script, with what it left running.
type setup struct {
	log       *observe.Log
	job       *job
	variables []string
	// reads holds the files of the trees and the checkout that were read meanwhile.
	reads []string
}

func (p *plan) hook(j *job, text string) process.Command {
	return process.Command{Args: script.Args(text), Dir: j.dir, Env: p.environment(j, nil), Timeout: p.Timeout}
}

// setUp runs each distinct setup once, one side's and then the next's. They stay traced until the commands have been observed.
func (p *plan) setUp(ctx context.Context) error {
	done, due := map[[2]string]*setup{}, map[[3]string]bool{}
	for arm := range p.Commands {
		if arm == 1 && p.Setup != "" && p.trees != nil {
			p.lastSetup[0] = paths.Now()
			defer func() { p.lastSetup[1] = paths.Now() }()
		}
		for _, jobs := range p.jobs {
			j := jobs[arm]
			key := [2]string{j.dir, j.setupScript}
			var err error
			if j.setup = done[key]; j.setup == nil && j.setupScript != "" {
				p.say("running the setup")
				s := &setup{log: &observe.Log{Mode: p.trace}, job: j}
				err = p.runSetup(ctx, s)
				if p.reads != nil {
					s.reads = p.reads.Take()
				}
				j.setup, done[key], p.setups = s, s, append(p.setups, s)
			}
			cleanup := p.hook(j, j.cleanup)
			if key := [3]string{j.dir, j.cleanup, strings.Join(cleanup.Env, "\x00")}; j.cleanup != "" && !due[key] {
				due[key], p.cleanups = true, append(p.cleanups, cleanup)
			}
			if err != nil {
				return p.explainPort(script.Blame("the setup", err))
			}
		}
	}
	return p.checkBackground()
}

// runSetup learns the variables that the setup sets, which it passes by a file.
func (p *plan) runSetup(ctx context.Context, s *setup) error {
	const fileVariable = "PERFNB_VARIABLES"
	cmd := p.hook(s.job, script.WatchJobs("set -a; "+s.job.setupScript+"\nenv -0 >\"$"+fileVariable+"\""))
	cmd.Env, cmd.Linger = append(cmd.Env, fileVariable+"="+p.variablesFile), true
	defer os.Remove(p.variablesFile)
	if _, err := process.Run(observe.With(ctx, s.log), cmd); err != nil {
		return err
	}
	dump, _ := os.ReadFile(p.variablesFile) // there is none if the setup ended with `exit`
	inherited := os.Environ()
	s.variables = slices.DeleteFunc(strings.Split(string(dump), "\x00"), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(inherited, entry) || slices.Contains([]string{"", "_", "PWD", "OLDPWD", "SHLVL", fileVariable, script.JobsVariable}, name)
	})
	return nil
}

// checkBackground refuses to go on without a process that a setup started.
func (p *plan) checkBackground() error {
	for _, s := range p.setups {
		if death := s.log.Death(); death != nil {
			return p.explainPort(fmt.Errorf("a background process of %s's setup has died: %w", s.job.arm, death))
		}
	}
	return nil
}

// explainPort adds the likeliest cause to the failure of a setup.
func (p *plan) explainPort(err error) error {
	for _, s := range p.setups {
		if refused := s.log.Used().Refused; len(refused) > 0 {
			return fmt.Errorf("%w\nIt found %s in use; stop what listens there, or %s", err, refused[0], shared.OwnAddress)
		}
	}
	return err
}

// checkServers refuses setups of which one has failed to start its server.
func (p *plan) checkServers() error {
	for _, s := range p.setups {
		if refused := s.log.Used().Refused; len(refused) > 0 {
			return fmt.Errorf("a process of %s's setup found %s in use, and ended; stop what listens there, or %s", s.job.arm, refused[0], shared.OwnAddress)
		}
	}
	if p.trees == nil {
		return p.checkBackground()
	}
	// A setup may start its server only if none is running, or stop the one that is.
	for _, s := range p.setups {
		serving := s.log.Serving()
		ownCode := serving.Untraced != "" || slices.ContainsFunc(serving.Paths(), func(path string) bool {
			return paths.Contains(p.trees.Roots[s.job.index], path) && serving.Files[path] >= observe.Read && paths.IsCode(path)
		})
		alone := !slices.ContainsFunc(p.setups, func(other *setup) bool { return other.job.dir != s.job.dir && other.log.Running() })
		if s.log.Running() && ownCode && alone && p.jobs[0][0].dir != p.jobs[0][1].dir {
			return errors.Join(p.checkBackground(), fmt.Errorf("only %s's setup has left a process running, so both sides would be served by its code; %s", s.job.arm, shared.OwnAddress))
		}
	}
	return p.checkBackground()
}

// cleanUp runs the cleanups, and only then ends what the hooks left running.
func (p *plan) cleanUp() (err error) {
	p.release()
	for _, cmd := range p.cleanups {
		_, failure := process.Run(observe.With(context.Background(), p.daemons[0]), cmd)
		err = errors.Join(err, script.Blame("the cleanup", failure))
	}
	for _, s := range p.setups {
		s.log.Close()
	}
	for _, log := range p.daemons {
		log.Close()
	}
	p.cleanups, p.setups, p.daemons = nil, nil, p.daemons[:1]
	return err
}

func (p *plan) close() error {
	runtime.GOMAXPROCS(p.threads)
	p.stopWatching()
	return p.cleanUp()
}

// release ends all tracing.
func (p *plan) release() {
	for _, s := range p.setups {
		s.log.Release()
	}
}
