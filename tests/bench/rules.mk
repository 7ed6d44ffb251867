# The recovery rows run this job.
bench: $(BUILD)/tests/jobs/scripted.so
