// Real files that stand for cells: made-up content in zlib blocks, written and read past the page cache.
#ifndef SIM_CELL_FILES_H
#define SIM_CELL_FILES_H

#include "platform/platform.h"

typedef struct sim_cell_files sim_cell_files;

// Whether a folder's file system keeps its files in memory, so that no read would reach a disk.
bool sim_folder_is_in_memory(const char *folder);

// A file for each different cell and size among the spans, numbered from the smallest. Nothing is written
// yet.
sim_cell_files *sim_cell_files_create(const char *folder, const sim_span_row *spans, int32_t count);
// Leaves the files where they are.
void sim_cell_files_destroy(sim_cell_files *files);

int32_t sim_cell_files_count(const sim_cell_files *files);
// What they will take on disk, within a few percent.
double sim_cell_files_disk_bytes(const sim_cell_files *files);
// The job's own file. A job that was not foreseen gets the one nearest in size; -1 if there are none.
int32_t sim_cell_files_find(const sim_cell_files *files, const sim_job *job);

// A file's content. The caller frees `data`.
typedef struct sim_packed {
    unsigned char *data;
    size_t bytes;
} sim_packed;

// Each returns 0 or an errno, and may be called from any thread.
int sim_cell_file_write(const sim_cell_files *files, int32_t index);
int sim_cell_file_read(const sim_cell_files *files, int32_t index, sim_packed *packed);
int sim_cell_file_unpack(const sim_cell_files *files, int32_t index, sim_packed packed);

#endif
