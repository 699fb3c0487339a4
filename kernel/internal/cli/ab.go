package cli

import (
	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/kernel/internal/call"
)

func abCommand(e *env) *cobra.Command {
	a := &abFlags{}
	cmd := &cobra.Command{
		Use:   "ab [BASE HEAD [MORE…]]",
		Short: "Measure commands, git revisions, servers or a project's benchmarks against each other",
		Long: "Measures in balanced, interleaved rounds of fresh processes, until the answer is clear.\n\n" +
			"Give two or more commands, or one of " + kindList("and") + ".\n" +
			"With --git, the arms are two revisions, and the project's benchmarks are found if none are named.\n" +
			"Without it, a flag marked [arm] makes the arms when it is given once for each.\n" +
			"Arguments after -- go to the benchmarks' own tool.",
		Example: "  perfnb ab 'gzip -c data' 'zstd -c data'\n" +
			"  perfnb ab --git main --fail-on slower\n" +
			"  perfnb ab --git main..HEAD --go ./...\n" +
			"  perfnb ab --git main --serve './server --port {port}' --cmd 'wrk --latency -d2s http://127.0.0.1:{port}/'\n" +
			"  perfnb ab --git HEAD --build make --cmd './app input.txt'\n" +
			"  perfnb ab --git main..HEAD --jmh target/benchmarks.jar -- -prof gc\n" +
			"  perfnb ab --jmh benchmarks.jar --jdk 17 --jdk 25 --profile --asm\n" +
			"  perfnb ab --git main --go ./... --on slurm -o report",
		Annotations: call.Reads(call.Scripts),
		RunE: func(cmd *cobra.Command, args []string) error {
			subject, err := a.subject(cmd, args, e)
			if err != nil {
				return err
			}
			if a.revisions.Range == "" {
				return a.run(cmd.Context(), e, subject.Title, subject.Harness(make([]string, subject.Arms)))
			}
			title := a.revisions.Range + ": " + subject.Title
			revisions, err := a.inRevisions(cmd, subject)
			if err != nil {
				return a.deliverFailure(cmd.Context(), e, title, err)
			}
			return a.run(cmd.Context(), e, title, revisions)
		},
	}
	cmd.Flags().StringVar(&a.revisions.Range, "git", "", "compare this `range`: BASE..HEAD, BASE...HEAD from the merge base, or BASE against uncommitted work")
	a.addFlags(cmd)
	a.cluster = &clusterFlags{}
	a.cluster.addFlags(cmd)
	return cmd
}
