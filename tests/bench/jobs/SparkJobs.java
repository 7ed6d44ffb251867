import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Usage: SparkJobs sort|wordcount IN OUT. In Java, so that Spark does not pay to start Python. */
public final class SparkJobs {
    public static void main(String[] args) {
        SparkSession spark = SparkSession.builder().getOrCreate();
        spark.sparkContext().setLogLevel("WARN");
        // The default of 200 partitions is meant for a cluster.
        spark.conf().set("spark.sql.shuffle.partitions",
                         4L * spark.sparkContext().defaultParallelism());
        Dataset<Row> lines = spark.read().text(args[1]);
        Dataset<Row> result = switch (args[0]) {
            case "sort" -> lines.sort("value");
            case "wordcount" -> countWords(lines);
            default -> throw new IllegalArgumentException("no such job: " + args[0]);
        };
        result.write().text(args[2]);
        spark.stop();
    }

    /** Splitting at a single character keeps Java's regular expressions out of it. */
    private static Dataset<Row> countWords(Dataset<Row> lines) {
        return lines
            .selectExpr("explode(split(replace(replace(value, '\t', ' '), '\f', ' '), ' ')) word")
            .where("word <> ''")
            .groupBy("word")
            .count()
            .selectExpr("concat(word, '\t', count)");
    }
}
