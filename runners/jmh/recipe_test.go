package jmh

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/perfnb/perfnb/runners/jvm"
	"github.com/perfnb/perfnb/runners/process"
)

// Bouncy Castle is signed, and lists a provider in a services file as the project does.
const signedProject = `<project xmlns="http://maven.apache.org/POM/4.0.0">
	<modelVersion>4.0.0</modelVersion>
	<groupId>example</groupId><artifactId>signed</artifactId><version>1</version>
	<properties><maven.compiler.release>17</maven.compiler.release></properties>
	<dependencies>
		<dependency><groupId>org.openjdk.jmh</groupId><artifactId>jmh-core</artifactId><version>1.37</version></dependency>
		<dependency><groupId>org.bouncycastle</groupId><artifactId>bcprov-jdk18on</artifactId><version>1.78.1</version></dependency>
	</dependencies>
	<build><plugins>RECIPE</plugins></build>
</project>`

const signedBenchmark = `package signed;
	import java.security.Provider;
	import java.util.ServiceLoader;
	import org.openjdk.jmh.annotations.*;
	public class Signed {
		public static class Own extends Provider { public Own() { super("Own", "1", ""); } }
		@Benchmark @BenchmarkMode(Mode.SingleShotTime) public void providers() {
			String found = ServiceLoader.load(Provider.class).stream().map(p -> p.type().getSimpleName()).toList().toString();
			if (!found.contains("Own") || !found.contains("BouncyCastleProvider")) throw new AssertionError(found);
		}
	}`

func TestTheManualsMavenRecipeTakesASignedDependency(t *testing.T) {
	t.Parallel()
	needJava(t)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	manual, err := os.ReadFile("../../docs/jmh.md")
	must(err)
	_, recipe, _ := strings.Cut(string(manual), "```xml\n")
	recipe, _, _ = strings.Cut(recipe, "```")
	dir := t.TempDir()
	must(os.CopyFS(dir, fstest.MapFS{
		"pom.xml":                          {Data: []byte(strings.Replace(signedProject, "RECIPE", recipe, 1))},
		"src/main/java/signed/Signed.java": {Data: []byte(signedBenchmark)},
		"src/main/resources/META-INF/services/java.security.Provider": {Data: []byte("signed.Signed$Own\n")},
	}))
	_, err = process.Run(t.Context(), process.Command{Args: strings.Fields("mvn -B -q -DskipTests package"), Dir: dir})
	must(err)

	jdk, err := jvm.Find(t.Context(), "")
	must(err)
	listed, err := process.Output(t.Context(), process.Command{Args: []string{jdk.Tool("java"), "-jar", "target/benchmarks.jar", "-l"}, Dir: dir})
	if err != nil || !strings.Contains(string(listed), "signed.Signed.providers") {
		t.Errorf("the jar lists %q: %v", listed, err)
	}
	fork(t, mustBuild(t, Harness{Arms: []Arm{{Dir: dir, Classpath: []string{"target/benchmarks.jar"}}}}), "signed.Signed.providers", 0)
}
