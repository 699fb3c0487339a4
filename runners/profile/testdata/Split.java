/** Spends nine tenths of its time in nine and the rest in one, for so many milliseconds. */
public final class Split {
    static volatile Object sink;

    private Split() {}

    static long spin(long x, long turns) {
        for (; turns > 0; turns--) x = (x ^ (x >>> 31)) * 6364136223846793005L;
        return x;
    }

    static Long nine(Long x) {
        return spin(x, 900);
    }

    static Long one(Long x) {
        return spin(x, 100);
    }

    static Long both(long x) {
        return one(nine(x));
    }

    public static void main(String[] args) {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000;
        for (long now = 0; now < end; now = System.nanoTime()) sink = both(now);
    }
}
