/*
 * libpaso.so is plain C in front of the engine, which is Go. It keeps the Go runtime out of a
 * process until paso is used, brings a new one after fork, and hides it from the calling thread.
 */
#ifndef PASO_LOADER_H
#define PASO_LOADER_H

#include <signal.h>

#include "../failure.h"

/* engine.c */

/* One loaded copy of libpaso-engine.so. */
struct engine {
    /* It counts the copies that this process and its ancestors have loaded, so it is never 0. */
    unsigned generation;
    void (*adopt_thread)(const volatile sig_atomic_t *is_inside);
#define FUNCTION(name, needs, parameters, arguments) paso_failure *(*name)parameters;
#include "functions.h"
#undef FUNCTION
};

/* Returns this process's engine, or NULL if it has not loaded one. */
const struct engine *loaded_engine(void);

/*
 * Returns the engine, or else NULL and a failure. It loads one if need be, and has it adopt the
 * thread, which must block all signals. is_inside says when the thread is in a call to paso.
 */
const struct engine *join_engine(const volatile sig_atomic_t *is_inside, paso_failure **failure);

/* descriptors.c */

/* Closes, in a forked child, the locks and sockets that belong to its parent's datasets. */
void close_inherited_descriptors(void);

/* failure.c */

/* Makes a failure from a message in printf's form. Without the memory for it, it returns NULL. */
__attribute__((format(printf, 3, 4))) paso_failure *new_failure(paso_status status, int error_number,
                                                                const char *format, ...);

/* Takes over a failure as this thread's last, and returns its status. NULL is a lack of memory. */
paso_status keep_failure(paso_failure *failure);

/* Is keep_failure for a constant message. It is safe in a signal handler. */
paso_status keep_message(paso_status status, const char *message);

#endif
