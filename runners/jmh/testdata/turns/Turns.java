package turns;

import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.*;
import org.openjdk.jmh.infra.Blackhole;

/** Benchmarks whose work grows with the property "work". */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Warmup(iterations = 1, time = 100, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 2, time = 60, timeUnit = TimeUnit.MILLISECONDS)
public class Turns {
    private final int tokens = 1000 * Integer.getInteger("work");

    @State(Scope.Thread)
    public static class EachIteration {
        @Setup(Level.Iteration)
        public void prepare() {
            Blackhole.consumeCPU(5_000_000);
        }
    }

    @State(Scope.Thread)
    public static class EachCall {
        @Setup(Level.Invocation)
        public void prepare() {
            Blackhole.consumeCPU(1000);
        }
    }

    @Benchmark
    public void plain(EachIteration state) {
        Blackhole.consumeCPU(tokens);
    }

    @Benchmark
    public void eachCall(EachCall state) {
        Blackhole.consumeCPU(tokens);
    }

    @Benchmark
    @Group("pair")
    public void left() {
        Blackhole.consumeCPU(tokens);
    }

    @Benchmark
    @Group("pair")
    public void right() {
        Blackhole.consumeCPU(tokens);
    }

    @Benchmark
    public void sleeping() throws InterruptedException {
        Thread.sleep(1);
    }
}
