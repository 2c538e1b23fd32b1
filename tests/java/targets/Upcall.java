import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.concurrent.CountDownLatch;

/** Calls qsort, which calls back, through the foreign function API. From JDK 22. */
public class Upcall {
    static final CountDownLatch warm = new CountDownLatch(50_000);

    static int compare(MemorySegment a, MemorySegment b) {
        warm.countDown();
        return 0;
    }

    static void sort() {
        Linker linker = Linker.nativeLinker();
        MethodHandle qsort = linker.downcallHandle(linker.defaultLookup().find("qsort").get(),
                FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS));
        FunctionDescriptor type = FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS);
        try (Arena arena = Arena.ofConfined()) {
            MethodHandle compare =
                    MethodHandles.lookup().findStatic(Upcall.class, "compare", type.toMethodType());
            MemorySegment callback = linker.upcallStub(compare, type, arena);
            MemorySegment items = arena.allocate(800);
            while (true)
                qsort.invokeExact(items, 100L, 8L, callback);
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] arguments) throws Exception {
        Target.start("worker", Upcall::sort);
        warm.await();
        Target.ready();
    }
}
