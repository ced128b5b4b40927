/* What a plugin can ask of the simulated GPU, beside the driver's own calls. */
#ifndef SIMULATED_GPU_H
#define SIMULATED_GPU_H

#include <cuda.h>

/* cuModuleGetFunction makes a kernel of any name. Unless the name is one of the host's, its only
 * parameter is this: the work, and how long that takes. It takes simulated_cold_ns more if the
 * cache has been flushed since the last such kernel. */
typedef struct {
  void (*run)(void* argument);
  void* argument;
  unsigned long long ns;
  unsigned long long traced_ns; /* that it takes longer while it is traced */
} SimulatedWork;

enum { simulated_cold_ns = 4000 };

/* Enqueues work of which CUPTI keeps no record, by the driver's call with this id in CUPTI. */
void simulated_untraced_call(unsigned id, CUstream stream, SimulatedWork work);

/* How many turnovers have found their digests to match. */
extern int simulated_turnovers;

#endif
