package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/host"
	"github.com/perfnb/perfnb/internal/stacks"
	"github.com/perfnb/perfnb/runners/process"
)

// Command runs a command to its end, and records each JVM and Node process that
// it is or that it starts. They are parts of one run and not repeats of it, so the
// profile has one process. A JVM's own flags go in its arguments as usual.
func Command(ctx context.Context, o Options, cmd process.Command) (*Recording, error) {
	if len(cmd.Args) == 0 {
		return nil, errors.New("the command is empty")
	}
	name := programName(cmd.Args)
	for _, w := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} { // Both, as they may be one writer.
		if *w != nil {
			*w = withoutNotice{*w}
		}
	}
	recording, err := o.record(ctx, name, func(dir string) error {
		env, err := o.Env(dir, cmd.Env...)
		if err != nil {
			return err
		}
		cmd.Env = slices.Concat(cmd.Env, env)
		o.say("recording %s", name)
		if _, err := process.Run(ctx, cmd); err != nil {
			if failure, ok := errors.AsType[*process.Error](err); ok {
				failure.Output = notice.ReplaceAllString(failure.Output, "")
			}
			return err
		}
		if files, err := profilesIn(dir); err != nil || len(files) == 0 {
			return cmp.Or(err, fmt.Errorf("%s wrote no profile; it must start a JVM or Node, and let it exit", name))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if p := recording.Profile; len(p.Processes) > 1 {
		recording.warn("several-programs", fmt.Sprintf("The samples of %d JVMs, Node processes or workers are added up.", len(p.Processes)),
			"To see one alone, --keep their files.")
		recording.Profile = stacks.AsOneProcess(p, nil)
	}
	return recording, nil
}

// notice is how a JVM announces the flags that it found in its environment.
var notice = regexp.MustCompile(`Picked up JAVA_TOOL_OPTIONS: .*name=perfnb.*\n?`)

type withoutNotice struct{ io.Writer }

func (w withoutNotice) Write(p []byte) (int, error) {
	_, err := w.Writer.Write(notice.ReplaceAll(p, nil))
	return len(p), err
}

var (
	takesValue = regexp.MustCompile(`^(?:-cp|-classpath|-p|-r|--(?:class-path|module-path|add-[a-z]+|source|require|import))$`)
	plainName  = regexp.MustCompile(`^[\pL\pN_$.-]+$`)
)

// programName names what a command runs: for java or node the class, jar or
// script. Other arguments may be secret, and the name goes into reports.
func programName(args []string) string {
	launcher := filepath.Base(args[0])
	for i := 1; i < len(args) && (launcher == "java" || launcher == "node"); i++ {
		switch name := filepath.Base(args[i]); {
		case takesValue.MatchString(args[i]):
			i++
		case strings.HasPrefix(args[i], "-"):
		case plainName.MatchString(name):
			return name
		default:
			return launcher
		}
	}
	return launcher
}

// record holds the host while run fills a folder, and then reads the folder.
func (o Options) record(ctx context.Context, name string, run func(dir string) error) (*Recording, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	if o.Keep != "" {
		if err := os.MkdirAll(o.Keep, 0o777); err != nil {
			return nil, err
		}
	}
	dir, err := os.MkdirTemp("", "perfnb-profile-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	release, err := host.Reserve(ctx, func() { o.say("waiting for another experiment on this host to finish") })
	if err != nil {
		return nil, err
	}
	defer release()
	if err := errors.Join(run(dir), o.keep(dir)); err != nil {
		return nil, err
	}
	recording, err := Read(ctx, dir)
	if err != nil {
		// The temporary folder's name would mean nothing to the user.
		return nil, cmp.Or(ctx.Err(), errors.New(strings.ReplaceAll(err.Error(), dir, "the recording of "+name)))
	}
	recording.Profile.Name = name
	if len(o.Timed) > 0 && len(recording.Timings) == 0 {
		recording.warn("no-timings", "No timed method was called.", "Method timing needs JDK 25, and names such as java.util.HashMap::resize.")
	}
	return recording, nil
}

// keep copies the recorder's files to the folder that the options name.
func (o Options) keep(dir string) error {
	if o.Keep == "" {
		return nil
	}
	files, err := profilesIn(dir)
	for _, file := range files {
		err = errors.Join(err, copyFile(file, filepath.Join(o.Keep, filepath.Base(file))))
	}
	return err
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
