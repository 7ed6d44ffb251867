import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.TreeSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.partition.TotalOrderPartitioner;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;

/** Usage: HadoopJobs sort|wordcount IN OUT, on the local runner, with scratch files in ".". */
public final class HadoopJobs {
    private static final int CORES = LocalHadoop.CORES;
    private static final long MB = LocalHadoop.MB;
    private static final int SAMPLES = 1000;

    public static void main(String[] args) throws Exception {
        File input = new File(args[1]);
        Job job = Job.getInstance(tunedFor(input.length()));
        job.setOutputKeyClass(Text.class);
        switch (args[0]) {
            case "sort" -> setUpSort(job, input);
            case "wordcount" -> setUpWordCount(job);
            default -> throw new IllegalArgumentException("no such job: " + args[0]);
        }
        FileInputFormat.addInputPath(job, new Path(args[1]));
        FileOutputFormat.setOutputPath(job, new Path(args[2]));
        System.exit(job.waitForCompletion(false) ? 0 : 1);
    }

    private static Configuration tunedFor(long inputBytes) {
        Configuration conf = LocalHadoop.tuned();
        // A tiny job should not pay to clear a big buffer or to start more reducers.
        conf.setLong("mapreduce.task.io.sort.mb", Math.min(400, 1 + 4 * inputBytes / MB));
        conf.setInt("mapreduce.job.reduces", inputBytes < MB ? 1 : CORES);
        return conf;
    }

    private static void setUpWordCount(Job job) {
        job.setMapperClass(WordMapper.class);
        job.setCombinerClass(IntSumReducer.class);
        job.setReducerClass(IntSumReducer.class);
        job.setOutputValueClass(IntWritable.class);
    }

    private static void setUpSort(Job job, File input) throws IOException {
        TreeSet<Text> boundaries = sampleBoundaries(input, job.getNumReduceTasks());
        Path file = new Path(new File("boundaries").getAbsolutePath());
        try (SequenceFile.Writer writer = SequenceFile.createWriter(
                 job.getConfiguration(), SequenceFile.Writer.file(file),
                 SequenceFile.Writer.keyClass(Text.class),
                 SequenceFile.Writer.valueClass(NullWritable.class))) {
            for (Text boundary : boundaries) {
                writer.append(boundary, NullWritable.get());
            }
        }
        TotalOrderPartitioner.setPartitionFile(job.getConfiguration(), file);
        job.setPartitionerClass(TotalOrderPartitioner.class);
        job.setNumReduceTasks(boundaries.size() + 1);
        job.setMapperClass(LineMapper.class);
        job.setOutputValueClass(NullWritable.class);
    }

    /** Hadoop's InputSampler would sample the input's keys, which for text are file offsets. */
    private static TreeSet<Text> sampleBoundaries(File input, int parts) throws IOException {
        List<Text> sample = new ArrayList<>();
        try (RandomAccessFile file = new RandomAccessFile(input, "r")) {
            for (int i = 0; i < SAMPLES; i++) {
                file.seek(file.length() * i / SAMPLES);
                file.readLine(); // the rest of the line that the seek landed in
                String line = file.readLine();
                if (line != null) {
                    sample.add(new Text(line.getBytes(StandardCharsets.ISO_8859_1)));
                }
            }
        }
        Collections.sort(sample);
        TreeSet<Text> boundaries = new TreeSet<>(); // the partitioner refuses equal ones
        for (int part = 1; part < parts; part++) {
            boundaries.add(sample.get(sample.size() * part / parts));
        }
        return boundaries;
    }

    public static final class LineMapper extends Mapper<LongWritable, Text, Text, NullWritable> {
        @Override
        protected void map(LongWritable offset, Text line, Context context)
            throws IOException, InterruptedException {
            context.write(line, NullWritable.get());
        }
    }

    /** Scans bytes, which saves decoding each line and encoding each word. */
    public static final class WordMapper extends Mapper<LongWritable, Text, Text, IntWritable> {
        private static final IntWritable ONE = new IntWritable(1);
        private final Text word = new Text();

        @Override
        protected void map(LongWritable offset, Text line, Context context)
            throws IOException, InterruptedException {
            byte[] bytes = line.getBytes();
            int length = line.getLength();
            int start = 0;
            for (int i = 0; i <= length; i++) {
                if (i == length || bytes[i] == ' ' || bytes[i] == '\t' || bytes[i] == '\f') {
                    if (i > start) {
                        word.set(bytes, start, i - start);
                        context.write(word, ONE);
                    }
                    start = i + 1;
                }
            }
        }
    }
}
