// Writes a run's tables to HDF5 a chunk at a time, so that memory does not grow with a run's length.
#ifndef SIM_HDF5_RECORD_H
#define SIM_HDF5_RECORD_H

#include "record/tables.h"

typedef struct sim_record sim_record;

// NULL if the file cannot be created.
sim_record *sim_record_create(const char *path);
sim_recorder sim_record_recorder(sim_record *record);
// Whether a write has gone wrong, as on a full disk.
bool sim_record_failed(const sim_record *record);
// Frees the record. False if the file is not whole.
bool sim_record_close(sim_record *record);

#endif
