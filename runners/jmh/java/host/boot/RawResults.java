package org.openjdk.jmh.results;

import java.util.function.ToLongFunction;

/**
 * Stands in for JMH's class of this name, on the boot class path of a fork that takes turns.
 * JMH's generated code fills in the fields, and asks for the time when an iteration is over.
 */
public class RawResults extends LongCounts {
    /** Returns how much of an iteration was not this fork's own. */
    public static volatile ToLongFunction<RawResults> lost;

    public double allOps;
    public double measuredOps;
    public long realTime;
    public long startTime;
    public long stopTime;

    private long own;

    public RawResults() {}

    public long getTime() {
        if (own == 0) {
            own = stopTime - startTime - lost.applyAsLong(this);
        }
        return own;
    }
}
