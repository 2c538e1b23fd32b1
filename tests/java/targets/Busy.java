import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.function.IntUnaryOperator;

/** Threads that compute and allocate without end, through every kind of generated code. */
public class Busy {
    static final IntUnaryOperator[] steps = {x -> x + 1, x -> x * 3, x -> x ^ 5, x -> x >> 1};
    static final Map<Integer, Object> survivors = new HashMap<>();
    static volatile Object kept;
    static volatile long sum;

    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static int dispatch(int value, IntUnaryOperator[] table, int count) {
        for (int i = 0; i < count; i++)
            value = table[i & 3].applyAsInt(value);
        return value;
    }

    /** Tests keep it interpreted, so that compiled code calls the interpreter and back. */
    static class Nested implements IntUnaryOperator {
        @Override
        public int applyAsInt(int value) {
            return dispatch(value, steps, 100);
        }
    }

    static void calls() {
        IntUnaryOperator[] table = {steps[0], steps[1], steps[2], new Nested()};
        sum = dispatch(fibonacci(16), table, 200);
    }

    static void allocation() {
        List<String> words = new ArrayList<>();
        for (int i = 0; i < 200; i++)
            words.add("word " + i * System.nanoTime());
        words.sort(null);
        survivors.put(words.hashCode() & 0x3ff, words);
        kept = new long[4000].clone();
    }

    static void intrinsics() {
        try {
            kept = MessageDigest.getInstance("SHA-256").digest(new byte[10_000]);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
        for (int i = 1; i < 300; i++)
            sum += (long) (Math.sin(i) * Math.pow(i, 1.5));
    }

    static void fail(int depth) {
        if (depth == 0)
            throw new IllegalArgumentException();
        fail(depth - 1);
    }

    static void exceptions() {
        try {
            fail(12);
        } catch (IllegalArgumentException e) {
            kept = e;
        }
    }

    static void mix() {
        calls();
        allocation();
        intrinsics();
        for (int i = 0; i < 5; i++)
            exceptions();
    }

    static long grind(long value) {
        for (long i = 0; i < 100_000; i++)
            value = value * 6364136223846793005L + i;
        return value;
    }

    static void spin() {
        sum = grind(sum);
    }

    static void repeat(Runnable work, CountDownLatch warm) {
        while (true) {
            work.run();
            warm.countDown();
        }
    }

    public static void main(String[] arguments) throws Exception {
        CountDownLatch warm = new CountDownLatch(Integer.parseInt(arguments[1]));
        Runnable work = arguments[0].equals("spin") ? Busy::spin : Busy::mix;
        Target.start("worker", () -> repeat(work, warm));
        warm.await();
        Target.ready();
    }
}
