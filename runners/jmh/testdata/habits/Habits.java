package habits;

import java.io.IOException;
import java.nio.file.*;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.*;

/** Benchmarks that are slow to warm up or to exit. They sleep, so a busy host hardly moves them. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
public class Habits {
    /** How many more iterations are slow. */
    private int cold = Integer.getInteger("cold", 0);
    private int pause = Integer.getInteger("pause", 0);

    @Setup
    public void mark() throws IOException {
        Files.writeString(Path.of("forks"), ".", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }

    @TearDown(Level.Iteration)
    public void warm() {
        cold--;
    }

    @Benchmark
    public void unset() throws InterruptedException {
        Thread.sleep(cold > 0 ? 125 : 50);
    }

    @Benchmark
    @Warmup(iterations = 2)
    @Measurement(iterations = 1)
    public void counted() throws InterruptedException {
        unset();
    }

    @Benchmark
    @Warmup(iterations = 1, time = 10, timeUnit = TimeUnit.MILLISECONDS)
    @Measurement(iterations = 1)
    public void given() throws InterruptedException {
        unset();
    }

    /** Takes nanoseconds, apart from one pause in its sixth iteration. */
    @Benchmark
    public int quick() throws InterruptedException {
        if (cold == -5 && pause > 0) {
            Thread.sleep(pause);
            pause = 0;
        }
        return cold;
    }

    @Benchmark
    public int[] allocating() {
        return new int[16];
    }

    @Benchmark
    @Group("mixed")
    public int quickMember() {
        return cold;
    }

    @Benchmark
    @Group("mixed")
    public void slowMember() throws InterruptedException {
        Thread.sleep(1);
    }

    @Benchmark
    public void failing() {
        throw new IllegalStateException("no such luck");
    }

    @Benchmark
    @BenchmarkMode(Mode.SingleShotTime)
    public void stray() {
        Thread thread = new Thread(() -> markAfter(600), "left, behind");
        thread.setDaemon(false);
        thread.start();
    }

    @Benchmark
    @BenchmarkMode(Mode.SingleShotTime)
    public void hooked() {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> markAfter(3)));
    }

    private void markAfter(int seconds) {
        try {
            TimeUnit.SECONDS.sleep(seconds);
            mark();
        } catch (InterruptedException | IOException e) {
            throw new IllegalStateException(e);
        }
    }
}
