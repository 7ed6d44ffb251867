import java.io.File;
import org.apache.hadoop.conf.Configuration;

/** What every Hadoop job here is given: the local runner on all cores, with scratch files in ".". */
final class LocalHadoop {
    static final int CORES = Runtime.getRuntime().availableProcessors();
    static final long MB = 1 << 20;

    static Configuration tuned() {
        Configuration conf = new Configuration();
        conf.set("hadoop.tmp.dir", new File("hadoop").getAbsolutePath());
        conf.set("mapreduce.jobtracker.staging.root.dir", "${hadoop.tmp.dir}/staging");
        conf.setInt("mapreduce.local.map.tasks.maximum", CORES);
        conf.setInt("mapreduce.local.reduce.tasks.maximum", CORES);
        conf.setLong("mapreduce.input.fileinputformat.split.minsize", 128 * MB);
        conf.setInt("mapreduce.client.completion.pollinterval", 20);
        conf.setInt("io.file.buffer.size", 128 * 1024);
        // Local reducers share one heap, and each would otherwise count on all of it.
        conf.setLong("mapreduce.reduce.memory.totalbytes",
                     Runtime.getRuntime().maxMemory() / (2L * CORES));
        return conf;
    }
}
