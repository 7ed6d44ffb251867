/* Hadoop's configuration files: <configuration><property><name>..</name><value>..</value>. */
#pragma once

#include "client/properties.h"

/* Adds the file's properties and those of the files that it includes. */
int hadoop_xml_load(struct properties *properties, const char *path, struct err *err);
