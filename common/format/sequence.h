/* Hadoop's SequenceFile, version 6. Integers are 32 bits and big-endian; names are stored as Text.
 *
 *   header   magic, key class, value class, compressed?, in blocks?, [codec class],
 *            count and pairs of metadata, marker
 *   sync     the escape, then the header's marker
 *   record   size of key and value, size of key, key, value (compressed by itself, if at all)
 *   block    sync, vint count, then four compressed columns, each after its size as a vint */
#pragma once

#define SEQUENCE_MAGIC "SEQ\x06"
#define SEQUENCE_ESCAPE "\xFF\xFF\xFF\xFF"
#define SEQUENCE_INT_SIZE 4
#define SEQUENCE_MARKER_SIZE 16
#define SEQUENCE_SYNC_SIZE (SEQUENCE_INT_SIZE + SEQUENCE_MARKER_SIZE)
#define SEQUENCE_SYNC_INTERVAL 102400

enum sequence_column {
    COLUMN_KEY_SIZES, /* vints */
    COLUMN_KEYS,
    COLUMN_VALUE_SIZES,
    COLUMN_VALUES,
    COLUMN_COUNT
};
