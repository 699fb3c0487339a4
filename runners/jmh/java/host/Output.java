package perfnb;

import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.runner.IterationType;
import org.openjdk.jmh.runner.format.OutputFormat;

/**
 * Takes JMH's output for one fork. It notes the warm-up, passes on what the forked
 * JVM prints, and formats nothing, so that this JVM sleeps while the fork is timed.
 */
final class Output implements InvocationHandler {
    /** How ForkedMain's message about a fork that does not exit begins. */
    private static final String STRAY = "<JMH had finished, but forked VM did not exit";

    /** A line "NAME SCORE NANOSECONDS" for each warm-up iteration. */
    final List<String> warmup = new ArrayList<>();

    private String strayMark;
    private long began;
    /** How much of STRAY the fork's own output ends with. */
    private int matched;

    /**
     * The mark, if not null, is printed if the fork does not exit. JMH's message about
     * stray threads is then in stray.txt, which is empty if a shutdown hook is the cause.
     */
    Output(String strayMark) {
        this.strayMark = strayMark;
    }

    /** Returns a proxy, since the interface differs between versions of JMH. */
    OutputFormat format() {
        return (OutputFormat) Proxy.newProxyInstance(Output.class.getClassLoader(), new Class<?>[] {OutputFormat.class}, this);
    }

    @Override
    public synchronized Object invoke(Object proxy, Method method, Object[] args) throws IOException {
        String name = method.getName();
        if (name.equals("iteration")) {
            began = System.nanoTime();
        } else if (name.equals("iterationResult") && ((IterationParams) args[1]).getType() == IterationType.WARMUP) {
            IterationResult result = (IterationResult) args[3];
            warmup.add(result.getBenchmarkParams().getBenchmark() + " " + result.getPrimaryResult().getScore() + " " + (System.nanoTime() - began));
        } else if (name.equals("write") && args[0] instanceof Integer) {
            int next = (Integer) args[0];
            System.err.write(next);
            // A fork that has reached its shutdown hooks has hung up, and prints the message itself.
            matched = next == STRAY.charAt(matched) ? matched + 1 : 0;
            if (matched == STRAY.length()) {
                matched = 0;
                stray("");
            }
        } else if (name.equals("println") && String.valueOf(args[0]).startsWith(STRAY)) {
            stray(args[0].toString());
        }
        return null;
    }

    private void stray(String message) throws IOException {
        if (strayMark != null) {
            Files.write(Host.OUT.resolve("stray.txt"), message.getBytes(StandardCharsets.UTF_8));
            System.out.print(strayMark);
            System.out.flush();
            strayMark = null;
        }
    }
}
