package reader;

import java.io.IOException;
import java.nio.file.*;
import org.openjdk.jmh.annotations.*;

/** Benchmarks that differ in what they read from their working folder. */
@BenchmarkMode(Mode.SingleShotTime)
public class Reader {
    @Benchmark
    public void bare() {}

    @Benchmark
    public String same() throws IOException {
        return Files.readString(Path.of("same/data"));
    }

    @Benchmark
    public String built() throws IOException {
        return Files.readString(Path.of("built/data"));
    }

    @Benchmark
    public String firstOfMany() throws IOException {
        return Files.readString(Path.of("corpus/1"));
    }

    @Benchmark
    public String deleted() throws IOException {
        return Files.readString(Path.of("gone/data"));
    }

    private static int calls;

    @Benchmark
    @Measurement(iterations = 3)
    public String slowToOpen() throws IOException {
        return ++calls < 3 ? "" : built();
    }

    @Benchmark
    public void broken() {
        throw new IllegalStateException("no such luck");
    }

    @Benchmark
    public void excluded() {
        broken();
    }
}
