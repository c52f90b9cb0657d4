// The fields of an archive as they lie in its file.
#pragma once

#include "compute/portions.h"
#include "formats/archive.h"

// It precedes a field's name and bytes. One without a name ends the file, and counts the fields.
typedef struct FieldHeader {
    uint32_t checksum; // CRC-32 of all that follows in the field
    uint8_t name_length, kind, size, packed;
    uint64_t width, count, stored;
} FieldHeader;
_Static_assert(sizeof(FieldHeader) == 32, "it is copied to and from files");

typedef struct ArchiveField {
    char name[LONGEST_FIELD_NAME + 1];
    FieldHeader header;
    uint8_t *bytes; // from malloc, while it is being written or read
    size_t place;   // of those in the file that is read
    bool used;
} ArchiveField;

// archive_fields.c

uint32_t field_checksum(const ArchiveField *field, uint32_t of_bytes); // given the CRC-32 of its bytes
void field_put(Archive *archive, ArchiveField *field);
// Fills its bytes from a column of records. Safe on any thread.
void field_pack(Context *ctx, ArchiveField *field, const uint8_t *column, size_t stride);
// Writes a column that ranks divide, to the same bytes. It lies at `offset` in the records.
void field_put_divided(Archive *archive, ArchiveField *field, const Portion *portion, size_t offset);

// These four are false if the file is not as the header says.
bool field_check(Archive *archive, const ArchiveField *field);                              // against its checksum
bool field_load(Archive *archive, ArchiveField *field);                                     // its bytes
bool field_unpack(Context *ctx, const ArchiveField *field, uint8_t *column, size_t stride); // safe on any thread
// Reads a run of the column straight from the file. `column` is that of the run's first record.
bool field_read_share(Archive *archive, const ArchiveField *field, Share share, uint8_t *column, size_t stride);
