package perfnb;

import java.io.DataInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Collections;
import java.util.List;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.profile.InternalProfiler;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.RawResults;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.runner.IterationType;

/**
 * Lets a fork take turns in its measured iterations, by the protocol of perfnb's package lockstep.
 * JMH calls a profiler between iterations, so none of this is in a benchmark's loop.
 */
public final class Turns implements InternalProfiler {
    private static final int ALIGN = 1;
    private static final int LOST = 2;
    private static final int FINISH = 3;
    private static final int REFUSE = 4;

    private final ByteBuffer message = ByteBuffer.allocate(24).order(ByteOrder.LITTLE_ENDIAN);
    private FileOutputStream requests;
    private DataInputStream answers;
    private long pid;
    /** How many measured iterations have begun. */
    private volatile int begun;

    public Turns() {}

    @Override
    public String getDescription() {
        return "takes turns with other forks";
    }

    @Override
    public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {
        if (requests == null) {
            sit(System.getProperty("perfnb.seat"));
        }
        if (iteration.getType() == IterationType.MEASUREMENT) {
            begun++;
            ask(ALIGN, pid, 0);
        }
    }

    @Override
    public List<Result<?>> afterIteration(BenchmarkParams benchmark, IterationParams iteration, IterationResult result) {
        // An iteration that failed has no results, and its fork must go on to say why.
        if (iteration.getType() == IterationType.MEASUREMENT && (begun == iteration.getCount() || result.getRawPrimaryResults().isEmpty())) {
            ask(FINISH, 0, 0);
        }
        return Collections.emptyList();
    }

    private void sit(String seat) {
        try {
            pid = Long.parseLong(new File("/proc/self").getCanonicalFile().getName());
            requests = new FileOutputStream(new File(seat, "ask"));
            answers = new DataInputStream(new FileInputStream(new File(seat, "answer")));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        // With Level.Invocation, JMH sums the clock's readings around each call.
        RawResults.lost = raw -> raw.realTime > 0 ? ask(REFUSE, 0, 0) : begun == 0 ? 0 : ask(LOST, raw.startTime, raw.stopTime);
    }

    private synchronized long ask(long kind, long a, long b) {
        try {
            requests.write(message.putLong(0, kind).putLong(8, a).putLong(16, b).array());
            answers.readFully(message.array(), 0, Long.BYTES);
            return message.getLong(0);
        } catch (IOException e) {
            throw new UncheckedIOException("perfnb has stopped giving turns", e);
        }
    }
}
