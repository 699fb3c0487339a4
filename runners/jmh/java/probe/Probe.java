package perfnb;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import jdk.jfr.Recording;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.profile.InternalProfiler;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.runner.IterationType;

/**
 * Watches the measured iterations of an untimed fork. It writes the fork's pid
 * and the System.nanoTime at which they began and ended to the file
 * perfnb.window, and records them with JFR to the file perfnb.jfr if that is set.
 * When they begin, it writes the pid to the file perfnb.pid if that is set.
 */
public final class Probe implements InternalProfiler {
    private static final Duration PERIOD = Duration.ofMillis(2);

    private final String jfr = System.getProperty("perfnb.jfr");
    private Recording recording;
    private long began;
    private int measured;

    public Probe() {}

    @Override
    public String getDescription() {
        return "The bounds and the stacks of the measured iterations";
    }

    @Override
    public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {
        if (jfr != null && recording == null) {
            // Starting JFR loads classes and discards compiled code, so the
            // recording starts before the warm-up, with no event enabled.
            recording = new Recording();
            recording.start();
        }
        if (iteration.getType() == IterationType.MEASUREMENT && measured == 0) {
            if (recording != null) {
                recording.enable("jdk.ActiveSetting");
                recording.enable("jdk.ExecutionSample").withPeriod(PERIOD);
            }
            if (System.getProperty("perfnb.pid") != null) {
                try {
                    Files.writeString(Path.of(System.getProperty("perfnb.pid")), Long.toString(ProcessHandle.current().pid()));
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
            began = System.nanoTime();
        }
    }

    @Override
    public Collection<? extends Result<?>> afterIteration(BenchmarkParams benchmark, IterationParams iteration, IterationResult result) {
        if (iteration.getType() == IterationType.MEASUREMENT && ++measured == iteration.getCount()) {
            String window = ProcessHandle.current().pid() + " " + began + " " + System.nanoTime();
            try {
                if (recording != null) {
                    recording.stop();
                    recording.dump(Path.of(jfr));
                    recording.close();
                }
                Files.writeString(Path.of(System.getProperty("perfnb.window")), window);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return List.of();
    }
}
