package perfnb;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.results.format.ResultFormatType;
import org.openjdk.jmh.runner.BenchmarkList;
import org.openjdk.jmh.runner.BenchmarkListEntry;
import org.openjdk.jmh.runner.Defaults;
import org.openjdk.jmh.runner.format.OutputFormat;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.util.Optional;
import org.openjdk.jmh.util.Utils;

/**
 * One benchmark in one mode with one value for each parameter. Each of its
 * settings comes from the options, else from its annotations, else from the effort.
 */
final class Row {
    private static final int MAX_ROWS = 10_000;

    private final Options options;
    private final BenchmarkListEntry entry;
    private final Mode mode;
    private final Map<String, String> params;

    private final int warmups;
    private final int iterations;
    private final TimeValue warmupTime;
    private final TimeValue iterationTime;
    /** Whether the effort chose these, so that they may be raised. */
    private final boolean defaultWarmups;
    private final boolean defaultWarmupTime;
    /** Whether the effort chose all four, and no profiler needs long iterations. */
    private final boolean defaultPace;
    private final int operations;

    private Row(Options options, BenchmarkListEntry entry, Mode mode, Map<String, String> params) {
        this.options = options;
        this.entry = entry;
        this.mode = mode;
        this.params = params;
        // A single shot is meant to be cold, so it keeps JMH's defaults.
        boolean shot = mode == Mode.SingleShotTime;
        TimeValue time = TimeValue.milliseconds(Long.getLong("perfnb.millis"));
        warmups = first(options.getWarmupIterations(), entry.getWarmupIterations(),
                shot ? Defaults.WARMUP_ITERATIONS_SINGLESHOT : Integer.getInteger("perfnb.warmups"));
        iterations = first(options.getMeasurementIterations(), entry.getMeasurementIterations(),
                shot ? Defaults.MEASUREMENT_ITERATIONS_SINGLESHOT : Integer.getInteger("perfnb.iterations"));
        warmupTime = shot ? TimeValue.NONE : first(options.getWarmupTime(), entry.getWarmupTime(), time);
        iterationTime = shot ? TimeValue.NONE : first(options.getMeasurementTime(), entry.getMeasurementTime(), time);
        defaultWarmups = !shot && !options.getWarmupIterations().hasValue() && !entry.getWarmupIterations().hasValue();
        defaultWarmupTime = !shot && !options.getWarmupTime().hasValue() && !entry.getWarmupTime().hasValue();
        defaultPace = defaultWarmups && defaultWarmupTime && options.getProfilers().isEmpty()
                && !options.getMeasurementIterations().hasValue() && !entry.getMeasurementIterations().hasValue()
                && !options.getMeasurementTime().hasValue() && !entry.getMeasurementTime().hasValue();
        operations = first(options.getOperationsPerInvocation(), entry.getOperationsPerInvocation(), 1);
    }

    /** Returns the rows that the options select, always in the same order. */
    static List<Row> find(Options options, OutputFormat output) throws CommandLineOptionException {
        List<Row> rows = new ArrayList<>();
        Set<String> seen = new LinkedHashSet<>();
        for (BenchmarkListEntry entry : BenchmarkList.defaultList().find(output, options.getIncludes(), options.getExcludes())) {
            Collection<Mode> modes = options.getBenchModes().isEmpty() ? EnumSet.of(entry.getMode()) : options.getBenchModes();
            for (Mode mode : modes.contains(Mode.All) ? EnumSet.complementOf(EnumSet.of(Mode.All)) : modes) {
                if (seen.add(entry.getUsername() + " " + mode)) {
                    for (Map<String, String> params : combinations(options, entry)) {
                        rows.add(new Row(options, entry, mode, params));
                    }
                    limit(rows.size());
                }
            }
        }
        return rows;
    }

    private static List<Map<String, String>> combinations(Options options, BenchmarkListEntry entry) throws CommandLineOptionException {
        List<Map<String, String>> all = Collections.singletonList(Collections.emptyMap());
        for (Map.Entry<String, String[]> param : new TreeMap<>(entry.getParams().orElse(Collections.emptyMap())).entrySet()) {
            String name = param.getKey();
            Set<String> values = new LinkedHashSet<>(options.getParameter(name).orElse(Arrays.asList(param.getValue())));
            if (values.isEmpty()) {
                throw new CommandLineOptionException(entry.getUsername() + " has no values for its parameter: add -p " + name + "=VALUE");
            }
            limit((long) all.size() * values.size());
            List<Map<String, String>> longer = new ArrayList<>();
            for (Map<String, String> shorter : all) {
                for (String value : values) {
                    Map<String, String> params = new TreeMap<>(shorter);
                    params.put(name, value);
                    longer.add(params);
                }
            }
            all = longer;
        }
        return all;
    }

    private static void limit(long rows) throws CommandLineOptionException {
        if (rows > MAX_ROWS) {
            throw new CommandLineOptionException("they select more than " + MAX_ROWS + " rows: narrow them with a pattern or with -p");
        }
    }

    /** Returns the options that run this row alone, in one fork. */
    Options oneFork(Request request, Path result) {
        ChainedOptionsBuilder builder = new OptionsBuilder().parent(options)
                // Includes add to the parent's, so the other benchmarks are excluded instead.
                .exclude("^(?!" + Pattern.quote(entry.getUsername()) + "$)")
                .mode(mode).timeUnit(request.unit).forks(1).warmupForks(0).shouldFailOnError(true)
                .warmupIterations(request.warmups).warmupTime(request.warmupTime)
                .measurementIterations(request.iterations).measurementTime(request.iterationTime)
                // Without jvmArgs, the fork would inherit the flags that keep this JVM small.
                .jvm(Utils.getCurrentJvm()).jvmArgsPrepend(request.flags)
                .jvmArgs(ownFlags().toArray(new String[0])).jvmArgsAppend(armFlags())
                .resultFormat(ResultFormatType.JSON).result(result.toString());
        params.forEach((name, value) -> builder.param(name, value));
        if (Arrays.asList(request.flags).contains("-Dperfnb.allocation")) {
            builder.addProfiler("gc");
        }
        if (Arrays.stream(request.flags).anyMatch(flag -> flag.startsWith("-Dperfnb.seat="))) {
            builder.addProfiler(Turns.class);
        }
        return builder.build();
    }

    private List<String> ownFlags() {
        List<String> flags = new ArrayList<>();
        flags.addAll(first(options.getJvmArgsPrepend(), entry.getJvmArgsPrepend(), Collections.emptyList()));
        flags.addAll(first(options.getJvmArgs(), entry.getJvmArgs(), Collections.emptyList()));
        flags.addAll(first(options.getJvmArgsAppend(), entry.getJvmArgsAppend(), Collections.emptyList()));
        return flags;
    }

    private static String[] armFlags() {
        String[] flags = new String[Integer.getInteger("perfnb.flags")];
        Arrays.setAll(flags, i -> System.getProperty("perfnb.flag." + i));
        return flags;
    }

    String toJson() {
        StringJoiner values = new StringJoiner(",", "{", "}");
        params.forEach((name, value) -> values.add(quote(name) + ":" + quote(value)));
        return "{\"name\":" + quote(entry.getUsername())
                + ",\"mode\":" + quote(mode.shortLabel())
                + ",\"params\":" + values
                + ",\"unit\":" + quote(first(options.getTimeUnit(), entry.getTimeUnit(), Defaults.OUTPUT_TIMEUNIT).name())
                + ",\"warmups\":" + warmups
                + ",\"warmupTime\":" + warmupTime.convertTo(TimeUnit.NANOSECONDS)
                + ",\"iterations\":" + iterations
                + ",\"iterationTime\":" + iterationTime.convertTo(TimeUnit.NANOSECONDS)
                + ",\"defaultWarmups\":" + defaultWarmups
                + ",\"defaultWarmupTime\":" + defaultWarmupTime
                + ",\"defaultPace\":" + defaultPace
                + ",\"operations\":" + operations
                + ",\"settings\":" + quote(settings()) + "}";
    }

    /** Describes, for a report, all that the annotations and options decide about a fork. */
    private String settings() {
        StringBuilder text = new StringBuilder();
        text.append(defaultWarmupTime && warmups > 0 ? "unless a pilot chose otherwise, warm-up " : "warm-up ").append(warmups).append(" × ").append(warmupTime);
        mention(text, "in batches of ", first(options.getWarmupBatchSize(), entry.getWarmupBatchSize(), 1));
        text.append(", measurement ").append(iterations).append(" × ").append(iterationTime);
        mention(text, "in batches of ", first(options.getMeasurementBatchSize(), entry.getMeasurementBatchSize(), 1));
        mention(text, "operations per invocation ", operations);
        int threads = first(options.getThreads(), entry.getThreads(), 1);
        if (threads != 1) {
            text.append(", threads ").append(threads < 0 ? "max" : String.valueOf(threads));
        }
        int[] groups = options.getThreadGroups().orElse(entry.getThreadGroups());
        if (Utils.sum(groups) != 1) {
            text.append(", thread groups ").append(Arrays.toString(groups));
        }
        if (!ownFlags().isEmpty()) {
            text.append(", ").append(String.join(" ", ownFlags()));
        }
        return text.toString();
    }

    private static void mention(StringBuilder text, String label, int count) {
        if (count != 1) {
            text.append(", ").append(label).append(count);
        }
    }

    private static <T> T first(Optional<T> option, Optional<T> annotation, T otherwise) {
        return option.orElse(annotation.orElse(otherwise));
    }

    /** Returns a JSON string in ASCII. */
    static String quote(String text) {
        StringBuilder json = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            boolean plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
            json.append(plain ? String.valueOf(c) : String.format("\\u%04x", (int) c));
        }
        return json.append('"').toString();
    }
}
