package strequal;

import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.CompilerControl;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** One comparison of two strings for each operation. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
public class Equals {
    /** The fewest characters on which equals runs its loop more than once. */
    private static final int LOOPING_SIZE = 32;

    private static boolean loops;

    /** Where this fork's loops lie. The JIT takes these for constants, and drops the stores that are not chosen. */
    private static final class Place {
        static final boolean PADDED = loops;
        static final int PHASE = loops ? Integer.getInteger("perfnb.padding", 0) : 0;
    }

    @Param("latin1-latin1/4096/equal")
    public String row;

    private String left;
    private String right;
    private byte four;
    private short six;
    private int seven;
    private long eight, a, b, c, d, e, f;

    @Setup
    public void setUp() {
        Pair pair = Pair.of(row);
        left = pair.left();
        right = pair.right();
        loops = left.length() == right.length() && left.length() >= LOOPING_SIZE;
    }

    /** Kept out of JMH's loop, so that it is compiled by itself and its code can be read. */
    @Benchmark
    @CompilerControl(CompilerControl.Mode.DONT_INLINE)
    public boolean compare() {
        return left.equals(right);
    }

    /**
     * The JIT does not align the loop of equals, which can be far slower where it straddles two
     * cache lines. Each round therefore moves it by a random 0 to 15 bytes, and averages the four
     * places that lie 16 bytes apart from there. Every place is then equally likely on both arms.
     * A row that runs no loop gets no padding, which would be much of its time.
     */
    @Benchmark
    @OperationsPerInvocation(4)
    public boolean spread() {
        return first() & second() & third() & fourth();
    }

    @CompilerControl(CompilerControl.Mode.DONT_INLINE)
    private boolean first() {
        return padded(0);
    }

    @CompilerControl(CompilerControl.Mode.DONT_INLINE)
    private boolean second() {
        return padded(1);
    }

    @CompilerControl(CompilerControl.Mode.DONT_INLINE)
    private boolean third() {
        return padded(2);
    }

    @CompilerControl(CompilerControl.Mode.DONT_INLINE)
    private boolean fourth() {
        return padded(3);
    }

    /** On x86-64 these stores take 4, 6, 7 and 8 bytes, whose sums give each remainder of 16 once. */
    @CompilerControl(CompilerControl.Mode.INLINE)
    private boolean padded(int quarters) {
        if ((Place.PHASE & 1) != 0) {
            four = 1;
        }
        if ((Place.PHASE & 2) != 0) {
            six = 1;
        }
        if ((Place.PHASE & 4) != 0) {
            seven = 1;
        }
        if ((Place.PHASE & 8) != 0) {
            eight = 1;
        }
        if (Place.PADDED && (quarters & 1) != 0) {
            a = b = 1;
        }
        if (Place.PADDED && (quarters & 2) != 0) {
            c = d = e = f = 1;
        }
        return left.equals(right);
    }
}
