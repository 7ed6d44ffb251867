/* An object's bytes, fetched ahead of their reader in several ranges at once. */
#pragma once

#include "storage/s3/objects.h"

/* As storage.h's `open`. Copies what it needs of the object. Nothing is checked before a read. */
struct byte_source *s3_source_open(const struct s3_object *object, uint64_t offset,
                                   uint64_t end) NEVER_NULL;
/* storage.h's operations of these names. */
struct byte_source *s3_open(const Pb__InputFile *file, uint64_t offset, uint64_t end,
                            struct err *err);
void s3_interrupt(struct byte_source *source);
void s3_read_ahead(Pb__FileRange *const *ranges, size_t count);
