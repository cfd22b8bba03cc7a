import com.yahoo.labs.samoa.instances.Instance;
import com.yahoo.labs.samoa.instances.InstancesHeader;
import java.io.FileInputStream;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.zip.GZIPInputStream;
import moa.classifiers.Classifier;
import moa.options.ClassOption;
import moa.options.OptionHandler;
import moa.streams.ArffFileStream;
import moa.streams.InstanceStream;

/**
 * Times MOA with a warm JIT: {@code java -cp moa.jar MoaBench.java LEARNER ROWS REPEATS STREAM...}
 *
 * <p>LEARNER is a MOA string such as "meta.AdaptiveRandomForest -s 10", which tests and then trains
 * on rows held in memory, or "none" to time the stream itself. STREAM is a MOA string, or an
 * .arff.gz file with its label last. Each stream gives one line of JSON for its first ROWS rows,
 * with the best of REPEATS times. The CPU time leaves out the garbage collector and the compiler.
 */
public class MoaBench {
  static final long SECOND = 1_000_000_000L;
  static volatile double sink;

  /** One pass over the rows, cut short at the deadline. Returns how many were predicted rightly. */
  interface Pass {
    long run(long deadline) throws Exception;
  }

  static <T> T make(String text, Class<T> type) throws Exception {
    Object made = ClassOption.cliStringToObject(text, type, null);
    ((OptionHandler) made).prepareForUse();
    return type.cast(made);
  }

  static InstanceStream open(String text) throws Exception {
    if (!text.endsWith(".arff.gz")) {
      return make(text, InstanceStream.class);
    }
    Path plain = Files.createTempFile("moabench", ".arff");
    plain.toFile().deleteOnExit();
    try (InputStream packed = new GZIPInputStream(new FileInputStream(text))) {
      Files.copy(packed, plain, StandardCopyOption.REPLACE_EXISTING);
    }
    return new ArffFileStream(plain.toString(), -1);
  }

  static boolean isBefore(long deadline, int row) {
    return row % 256 != 0 || System.nanoTime() < deadline;
  }

  static long draw(String text, int count, long deadline) throws Exception {
    InstanceStream stream = open(text);
    double sum = 0;
    for (int i = 0; i < count && isBefore(deadline, i); i++) {
      sum += stream.nextInstance().getData().value(0);
    }
    sink = sum;
    return 0;
  }

  static long testThenTrain(String text, InstancesHeader header, Instance[] rows, long deadline)
      throws Exception {
    Classifier learner = make(text, Classifier.class);
    learner.setModelContext(header);
    long right = 0;
    for (int i = 0; i < rows.length && isBefore(deadline, i); i++) {
      right += learner.correctlyClassifies(rows[i]) ? 1 : 0;
      learner.trainOnInstance(rows[i]);
    }
    return right;
  }

  static long cpuTime() {
    return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
  }

  static void report(Pass pass, int rows, int repeats, long warmUp) throws Exception {
    for (long end = System.nanoTime() + warmUp; System.nanoTime() < end; ) {
      pass.run(end);
    }
    long wall = Long.MAX_VALUE, cpu = Long.MAX_VALUE, right = 0;
    for (int repeat = 0; repeat < repeats; repeat++) {
      System.gc();
      long wallStart = System.nanoTime(), cpuStart = cpuTime();
      right = pass.run(Long.MAX_VALUE);
      cpu = Math.min(cpu, cpuTime() - cpuStart);
      wall = Math.min(wall, System.nanoTime() - wallStart);
    }
    System.out.printf(
        Locale.ROOT,
        "{\"rows\": %d, \"seconds\": %.9f, \"cpu_seconds\": %.9f, \"accuracy\": %.6f}%n",
        rows, wall / 1e9, cpu / 1e9, (double) right / rows);
  }

  static void time(String learner, String text, int count, int repeats, long warmUp)
      throws Exception {
    if (learner.equals("none")) {
      report(deadline -> draw(text, count, deadline), count, repeats, warmUp);
      return;
    }
    InstanceStream stream = open(text);
    List<Instance> read = new ArrayList<>();
    while (read.size() < count && stream.hasMoreInstances()) {
      read.add(stream.nextInstance().getData());
    }
    Instance[] rows = read.toArray(new Instance[0]);
    Pass pass = deadline -> testThenTrain(learner, stream.getHeader(), rows, deadline);
    report(pass, rows.length, repeats, warmUp);
  }

  public static void main(String[] arguments) throws Exception {
    int count = Integer.parseInt(arguments[1]), repeats = Integer.parseInt(arguments[2]);
    for (int i = 3; i < arguments.length; i++) {
      time(arguments[0], arguments[i], count, repeats, i == 3 ? 3 * SECOND : SECOND);
    }
    System.exit(0); // a learner's thread pool would keep Java running
  }
}
