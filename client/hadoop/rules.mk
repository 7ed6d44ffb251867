# A tree that Hadoop's clients can take for HADOOP_HOME. Its commands are links to weft, which goes
# by the name that it is called under. It is installed off the PATH, so that it hides no Hadoop.

HADOOP_TOOLS := hadoop hdfs mapred yarn
STREAMING_JAR := share/hadoop/tools/lib/hadoop-streaming.jar
HADOOP_TREE := $(HADOOP_TOOLS:%=$(BUILD)/hadoop/bin/%) $(BUILD)/hadoop/$(STREAMING_JAR)
HADOOP_INSTALLED = $(DESTDIR)$(PREFIX)/lib/weft/hadoop

all test-programs: $(HADOOP_TREE)
install: install-hadoop
.PHONY: install-hadoop

$(BUILD)/hadoop/bin/%: | $(BUILD)/weft
	@mkdir -p $(@D)
	ln -sf ../../weft $@

$(BUILD)/hadoop/$(STREAMING_JAR):
	@mkdir -p $(@D)
	echo 'A placeholder, for programs that look for this file. weft does not open it.' >$@

install-hadoop: $(HADOOP_TREE)
	install -D -m 644 $(BUILD)/hadoop/$(STREAMING_JAR) "$(HADOOP_INSTALLED)/$(STREAMING_JAR)"
	install -d "$(HADOOP_INSTALLED)/bin"
	for tool in $(HADOOP_TOOLS); do ln -sf ../../../../bin/weft "$(HADOOP_INSTALLED)/bin/$$tool"; done
