# The recovery rows run this job.
bench: $(BUILD)/tests/jobs/scripted.so

# make bench-monitoring   a long history, a large job, and the cost of polling; BENCH_ARGS=--help
.PHONY: bench-monitoring
bench-monitoring: $(BUILD)/weft
	$(PYTHON) tests/bench/monitoring.py --weft $(BUILD)/weft $(BENCH_ARGS)

# make bench-s3   jobs on a local MinIO, beside copying with rclone; BENCH_ARGS=--help
.PHONY: bench-s3
bench-s3: $(BUILD)/weft
	$(PYTHON) tests/bench/s3.py --weft $(BUILD)/weft $(BENCH_ARGS)
