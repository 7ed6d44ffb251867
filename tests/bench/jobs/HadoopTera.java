import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.zip.CRC32;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Partitioner;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FixedLengthInputFormat;
import org.apache.hadoop.mapreduce.lib.input.NLineInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;

/**
 * Usage: HadoopTera teragen ROWS OUT, or HadoopTera terasort|teravalidate FILE OUT, on the local
 * runner, with scratch files in ".". Hadoop's own three are in a jar that Spark does not ship.
 */
public final class HadoopTera {
    private static final int CORES = LocalHadoop.CORES;
    private static final int RECORD = 100;
    private static final int KEY = 10;

    public static void main(String[] args) throws Exception {
        Job job = Job.getInstance(LocalHadoop.tuned());
        switch (args[0]) {
            case "teragen" -> setUpGenerate(job, Long.parseLong(args[1]));
            case "terasort" -> setUpSort(job, args[1]);
            case "teravalidate" -> setUpValidate(job, args[1]);
            default -> throw new IllegalArgumentException("no such job: " + args[0]);
        }
        FileOutputFormat.setOutputPath(job, new Path(args[2]));
        System.exit(job.waitForCompletion(false) ? 0 : 1);
    }

    /** The input has the number of rows on a line for each map. */
    private static void setUpGenerate(Job job, long rows) throws IOException {
        File file = new File("rows").getAbsoluteFile();
        Files.writeString(file.toPath(), (rows + "\n").repeat(CORES));
        FileInputFormat.addInputPath(job, new Path(file.getPath()));
        job.setInputFormatClass(NLineInputFormat.class);
        job.setMapperClass(Generator.class);
        job.setNumReduceTasks(0);
        job.setOutputFormatClass(RawOutputFormat.class);
    }

    private static void setUpSort(Job job, String input) throws IOException {
        readRecords(job, input);
        job.getConfiguration().setInt("mapreduce.task.io.sort.mb", 200); // one spill per split
        job.setMapperClass(RecordMapper.class);
        job.setOutputKeyClass(Text.class);
        job.setOutputValueClass(NullWritable.class);
        job.setPartitionerClass(FirstBytePartitioner.class);
        job.setNumReduceTasks(CORES);
        job.setOutputFormatClass(RawOutputFormat.class);
    }

    private static void setUpValidate(Job job, String input) throws IOException {
        readRecords(job, input);
        job.getConfiguration().setInt("mapreduce.task.io.sort.mb", 1);
        job.setMapperClass(StretchMapper.class);
        job.setMapOutputKeyClass(LongWritable.class);
        job.setMapOutputValueClass(Text.class);
        job.setReducerClass(StretchReducer.class);
    }

    private static void readRecords(Job job, String input) throws IOException {
        FileInputFormat.addInputPath(job, new Path(input));
        FixedLengthInputFormat.setRecordLength(job.getConfiguration(), RECORD);
        job.setInputFormatClass(FixedLengthInputFormat.class);
    }

    public static final class Generator extends Mapper<LongWritable, Text, Text, NullWritable> {
        private static final BigInteger A = new BigInteger("2360ed051fc65da44385df649fccf645", 16);
        private static final BigInteger C = new BigInteger("4a696d47726179524950202020202001", 16);
        private static final byte[] HEX = "0123456789ABCDEF".getBytes();

        @Override
        protected void map(LongWritable offset, Text line, Context context)
            throws IOException, InterruptedException {
            long rows = Long.parseLong(line.toString());
            int map = context.getTaskAttemptID().getTaskID().getId();
            long first = rows * map / CORES, end = rows * (map + 1) / CORES;
            BigInteger start = randomAfter(first);
            long high = start.shiftRight(64).longValue(), low = start.longValue();
            long aHigh = A.shiftRight(64).longValue(), aLow = A.longValue();
            long cHigh = C.shiftRight(64).longValue(), cLow = C.longValue();
            ByteBuffer record = ByteBuffer.allocate(RECORD);
            Text out = new Text();
            for (long row = first; row < end; row++) {
                // multiplyHigh is signed, and aLow is positive.
                long carried = Math.multiplyHigh(low, aLow) + (low >> 63 & aLow);
                high = high * aLow + low * aHigh + carried + cHigh;
                low = low * aLow + cLow;
                high += Long.compareUnsigned(low, cLow) < 0 ? 1 : 0;
                fill(record, row, high, low);
                out.set(record.array());
                context.write(out, NullWritable.get());
            }
        }

        /** The sum of the geometric series C + AC + A^2 C + ..., right in its low 128 bits. */
        private static BigInteger randomAfter(long steps) {
            BigInteger divisor = A.subtract(BigInteger.ONE);
            BigInteger power = A.modPow(BigInteger.valueOf(steps), divisor.shiftLeft(128));
            return power.subtract(BigInteger.ONE).divide(divisor).multiply(C);
        }

        private static void fill(ByteBuffer record, long row, long high, long low) {
            record.clear().putLong(high).putShort((short) (low >>> 48)).putShort((short) 0x0011);
            record.putLong(0x3030303030303030L).putLong(0x3030303030303030L);
            for (int shift = 60; shift >= 0; shift -= 4) {
                record.put(HEX[(int) (row >>> shift) & 15]);
            }
            record.putInt(0x8899aabb);
            for (int shift = 44; shift >= 0; shift -= 4) {
                record.putInt(HEX[(int) (low >>> shift) & 15] * 0x01010101);
            }
            record.putInt(0xccddeeff);
        }
    }

    public static final class RecordMapper
        extends Mapper<LongWritable, BytesWritable, Text, NullWritable> {
        private final Text out = new Text();

        @Override
        protected void map(LongWritable offset, BytesWritable record, Context context)
            throws IOException, InterruptedException {
            out.set(record.getBytes(), 0, RECORD);
            context.write(out, NullWritable.get());
        }
    }

    /** The keys are uniform, so Hadoop is spared the sampling. */
    public static final class FirstBytePartitioner extends Partitioner<Text, NullWritable> {
        @Override
        public int getPartition(Text record, NullWritable nothing, int parts) {
            return (record.getBytes()[0] & 0xff) * parts / 256;
        }
    }

    public static final class RawOutputFormat extends FileOutputFormat<Text, NullWritable> {
        @Override
        public RecordWriter<Text, NullWritable> getRecordWriter(TaskAttemptContext task)
            throws IOException {
            Path path = getDefaultWorkFile(task, "");
            OutputStream file = path.getFileSystem(task.getConfiguration()).create(path);
            return new RecordWriter<>() {
                @Override
                public void write(Text record, NullWritable nothing) throws IOException {
                    file.write(record.getBytes(), 0, RECORD);
                }

                @Override
                public void close(TaskAttemptContext unused) throws IOException {
                    file.close();
                }
            };
        }
    }

    /** Writes "FIRST_KEY LAST_KEY RECORDS CHECKSUM" under the offset of its split. */
    public static final class StretchMapper
        extends Mapper<LongWritable, BytesWritable, LongWritable, Text> {
        private final CRC32 crc = new CRC32();
        private final byte[] last = new byte[KEY];
        private String first;
        private long start, records, checksum;

        @Override
        protected void map(LongWritable offset, BytesWritable record, Context context)
            throws IOException {
            byte[] bytes = record.getBytes();
            if (Arrays.compareUnsigned(last, 0, KEY, bytes, 0, KEY) > 0) {
                throw new IOException("out of order at " + offset);
            }
            System.arraycopy(bytes, 0, last, 0, KEY);
            if (records++ == 0) {
                start = offset.get();
                first = HexFormat.of().formatHex(last);
            }
            crc.reset();
            crc.update(bytes, 0, RECORD);
            checksum += crc.getValue();
        }

        @Override
        protected void cleanup(Context context) throws IOException, InterruptedException {
            if (records > 0) {
                String keys = first + " " + HexFormat.of().formatHex(last);
                context.write(new LongWritable(start),
                              new Text(keys + " " + records + " " + checksum));
            }
        }
    }

    public static final class StretchReducer extends Reducer<LongWritable, Text, String, String> {
        private String last = "";
        private long records;
        private BigInteger checksum = BigInteger.ZERO;

        @Override
        protected void reduce(LongWritable start, Iterable<Text> stretches, Context context)
            throws IOException {
            for (Text stretch : stretches) {
                String[] fields = stretch.toString().split(" ");
                if (last.compareTo(fields[0]) > 0) {
                    throw new IOException("out of order at " + start);
                }
                last = fields[1];
                records += Long.parseLong(fields[2]);
                checksum = checksum.add(new BigInteger(fields[3]));
            }
        }

        @Override
        protected void cleanup(Context context) throws IOException, InterruptedException {
            context.write("checksum", checksum.toString(16));
            context.write("records", Long.toString(records));
        }
    }
}
