package jmh

import (
	"context"
	"slices"

	"github.com/perfnb/perfnb/runners/internal/jmhresult"
	"github.com/perfnb/perfnb/runners/jvm"
)

// Compile builds benchmarks from their sources with JMH 1.37, which it fetches
// with Maven the first time, and returns the classpath that runs them. It tells
// say (which may be nil) what it is doing.
func Compile(ctx context.Context, say func(message string), jdk *jvm.JDK, c jvm.Compilation) ([]string, error) {
	jars, err := jvm.Resolve(ctx, say, jmhresult.Generator)
	if err != nil {
		return nil, err
	}
	if say != nil {
		say("compiling the JMH benchmarks")
	}
	// JMH comes first, because the generated code must meet the version that made it.
	c.Classpath = slices.Concat(jars, c.Classpath)
	// From JDK 23, javac runs only the processors that it is asked for.
	c.Flags = slices.Concat(c.Flags, []string{"-processor", "org.openjdk.jmh.generators.BenchmarkProcessor"})
	if err := jdk.Compile(ctx, c); err != nil {
		return nil, err
	}
	return slices.Concat([]string{c.Out}, c.Classpath), nil
}
