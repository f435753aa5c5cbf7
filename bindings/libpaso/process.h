/* What process.c offers to the rest of the engine. */
#ifndef PASO_PROCESS_H
#define PASO_PROCESS_H

#define PASO_HIDDEN __attribute__((visibility("hidden")))

/* Reports whether this thread is the program's, and not one that the Go runtime has started. */
PASO_HIDDEN int paso_is_callers_thread(void);

/* Has SIGPIPE ignored on a thread that is in a call to paso, and only there. */
PASO_HIDDEN void paso_guard_broken_pipes(void);

#endif
