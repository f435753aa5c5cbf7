/*
 * What passes between the loader, libpaso.so, and the Go code in libpaso-engine.so.
 *
 * For each `paso_status paso_NAME(...)` of paso.h the engine has a `paso_failure *paso_go_NAME(...)`,
 * which returns NULL on success. The loader keeps a failure for the calling thread.
 */
#ifndef PASO_FAILURE_H
#define PASO_FAILURE_H

#include "paso.h"

/* One piece of memory from malloc, which the receiver frees. */
typedef struct paso_failure {
    paso_status status;
    int error_number;
    char message[];
} paso_failure;

#endif
