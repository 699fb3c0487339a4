package perfnb;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.PatternSyntaxException;
import org.openjdk.jmh.runner.BenchmarkException;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.WarmupMode;
import org.openjdk.jmh.util.Version;

/**
 * Lists the rows of a JMH classpath, or runs single forks of them, with the
 * user's own copy of JMH. JMH's command line cannot do this: it lists no modes,
 * splits parameter values at commas, and replaces a benchmark's JVM flags
 * instead of adding to them.
 *
 * <p>The arguments are JMH's options. The rest comes as system properties that
 * start with "perfnb.", and the answers are files in the folder perfnb.out. The
 * code keeps to Java 8, as JMH does.
 */
public final class Host {
    /** The exit status for a request that is wrong, as opposed to a benchmark that fails. */
    private static final int REFUSED = 2;

    /** The most causes, and the most frames of each, that a failure shows. */
    private static final int SHOWN = 7;

    static final Path OUT = Paths.get(System.getProperty("perfnb.out"));

    private Host() {}

    public static void main(String[] args) throws IOException {
        try {
            CommandLineOptions options = new CommandLineOptions(args);
            checkOptions(options);
            List<Row> rows = Row.find(options, new Output(null).format());
            if (Boolean.getBoolean("perfnb.list")) {
                list(rows);
            } else {
                serve(rows);
            }
        } catch (CommandLineOptionException | PatternSyntaxException e) {
            System.err.println(e.getMessage());
            System.exit(REFUSED);
        } catch (RunnerException e) {
            explain(e);
            System.exit(1);
        }
    }

    /**
     * Runs a fork for each line of input, a {@link Request}, and then prints its mark.
     * It exits instead if a fork left a process behind, so that the caller ends that
     * process before the next fork is timed.
     */
    private static void serve(List<Row> rows) throws IOException, RunnerException {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            Request request = new Request(line);
            Output output = new Output(request.strayMark);
            new Runner(rows.get(request.row).oneFork(request, OUT.resolve("result.json")), output.format()).run();
            Files.write(OUT.resolve("warmup.txt"), output.warmup);
            if (!Boolean.getBoolean("perfnb.stay") || !Group.isAlone()) {
                return;
            }
            System.err.flush();
            System.out.print(request.mark);
            System.out.flush();
        }
    }

    private static void checkOptions(CommandLineOptions o) throws CommandLineOptionException {
        refuse(o.getForkCount().orElse(1) != 1 || o.getWarmupForkCount().orElse(0) != 0,
                "leave out -f and -wf: each round runs one fork, so set the number of rounds instead");
        refuse(o.getResult().hasValue() || o.getResultFormat().hasValue() || o.getOutput().hasValue(),
                "leave out -rf, -rff and -o: the results are stored, and can be exported");
        refuse(o.getJvm().hasValue(), "leave out -jvm, and name the JDK of each arm instead");
        refuse(o.getWarmupMode().orElse(WarmupMode.INDI).isBulk(),
                "leave out -wm: a fork runs one benchmark, and -wmb names others to warm it up with");
        refuse(o.shouldHelp() || o.shouldList() || o.shouldListWithParams() || o.shouldListProfilers() || o.shouldListResultFormats(),
                "-h and the listing options measure nothing: give them to the jar itself");
    }

    private static void refuse(boolean wrong, String remedy) throws CommandLineOptionException {
        if (wrong) {
            throw new CommandLineOptionException(remedy);
        }
    }

    private static void list(List<Row> rows) throws IOException {
        List<String> objects = new ArrayList<>();
        for (Row row : rows) {
            objects.add(row.toJson());
        }
        String json = "{\"version\":" + Row.quote(Version.getPlainVersion()) + ",\"heap\":" + Runtime.getRuntime().totalMemory()
                + ",\"rows\":" + objects + "}";
        Files.write(OUT.resolve("rows.json"), Collections.singleton(json));
    }

    /** Prints what went wrong, with the benchmark's stack frames and without JMH's. */
    private static void explain(Throwable failure) {
        while (failure instanceof RunnerException || failure instanceof BenchmarkException) {
            // JMH attaches each worker thread's exception as a suppressed one.
            Throwable inner = failure.getSuppressed().length > 0 ? failure.getSuppressed()[0] : failure.getCause();
            if (inner == null) {
                break;
            }
            failure = inner;
        }
        for (int depth = 0; failure != null && depth < SHOWN; failure = failure.getCause(), depth++) {
            System.err.println((depth == 0 ? "" : "Caused by: ") + failure);
            StackTraceElement[] frames = failure.getStackTrace();
            for (int i = 0; i < Math.min(frames.length, SHOWN); i++) {
                String owner = frames[i].getClassName();
                if (owner.contains(".jmh_generated.") || owner.matches("org\\.openjdk\\.jmh\\.(runner|profile)\\..*")) {
                    break;
                }
                System.err.println("    at " + frames[i]);
            }
        }
    }
}
