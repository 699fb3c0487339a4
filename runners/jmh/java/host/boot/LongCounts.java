package org.openjdk.jmh.results;

/** The counts as older releases of JMH declare them. The JVM finds a field by its name and its type. */
public class LongCounts {
    public long allOps;
    public long measuredOps;

    LongCounts() {}
}
