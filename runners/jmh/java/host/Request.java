package perfnb;

import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.runner.options.TimeValue;

/** One fork to run. A line of input gives the fields in order, between tabs, with times in nanoseconds. */
final class Request {
    /** What to print when the fork has ended, and when its threads keep it from ending. */
    final String mark;
    final String strayMark;

    final int row;
    final TimeUnit unit;
    final int warmups;
    final TimeValue warmupTime;
    final int iterations;
    final TimeValue iterationTime;
    /** JVM flags that come before all others. */
    final String[] flags;

    Request(String line) {
        String[] words = line.split("\t");
        mark = words[0];
        strayMark = words[1];
        row = Integer.parseInt(words[2]);
        unit = TimeUnit.valueOf(words[3]);
        warmups = Integer.parseInt(words[4]);
        warmupTime = TimeValue.nanoseconds(Long.parseLong(words[5]));
        iterations = Integer.parseInt(words[6]);
        iterationTime = TimeValue.nanoseconds(Long.parseLong(words[7]));
        flags = Arrays.copyOfRange(words, 8, words.length);
    }
}
