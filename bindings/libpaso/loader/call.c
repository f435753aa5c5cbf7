/* The functions of paso.h. Each enters the engine, and leaves the thread as it found it. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "floating.h"
#include "loader.h"

enum needs { NEEDS_NOTHING, NEEDS_HANDLE };

struct thread {
    unsigned generation; /* Of the engine that has adopted it. */
    volatile sig_atomic_t is_inside;
};

static _Thread_local struct thread this_thread;

/* One call under way, and what it must put back. */
struct call {
    struct thread *thread;
    const struct engine *engine;
    int error_number;
    floating_state floating;
};

/* Prepares a thread for its first call, and the process too if need be. */
static const struct engine *start_thread(paso_failure **failure) {
    sigset_t all, original;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &original);
    const struct engine *engine = join_engine(&this_thread.is_inside, failure);
    pthread_sigmask(SIG_SETMASK, &original, NULL);
    return engine;
}

static void restore_thread(const struct call *call) {
    restore_floating(&call->floating);
    errno = call->error_number;
    call->thread->is_inside = 0;
}

static paso_status enter(struct call *call, enum needs needs) {
    call->thread = &this_thread;
    if (call->thread->is_inside) {
        return keep_message(PASO_INVALID, "paso was called from a signal handler that interrupted another call to it");
    }
    call->engine = loaded_engine();
    /* A child that only runs its parent's destructors need not load an engine to hear this. */
    if (call->engine == NULL && needs == NEEDS_HANDLE) {
        return keep_message(PASO_INVALID, "the handle is stale: this process has opened no dataset, "
                                          "and those of its parent cannot be used after fork");
    }
    call->thread->is_inside = 1;
    call->error_number = errno;
    use_default_floating(&call->floating);
    if (call->engine != NULL && call->engine->generation == call->thread->generation) {
        return PASO_OK;
    }

    paso_failure *failure = NULL;
    call->engine = start_thread(&failure);
    if (call->engine == NULL) {
        paso_status status = keep_failure(failure);
        restore_thread(call);
        return status;
    }
    call->thread->generation = call->engine->generation;
    return PASO_OK;
}

static paso_status leave(const struct call *call, paso_failure *failure) {
    paso_status status = failure == NULL ? PASO_OK : keep_failure(failure);
    restore_thread(call);
    return status;
}

#define FUNCTION(name, needs, parameters, arguments)                                                                   \
    paso_status paso_##name parameters {                                                                               \
        struct call call = {0};                                                                                        \
        paso_status status = enter(&call, needs);                                                                      \
        return status != PASO_OK ? status : leave(&call, call.engine->name arguments);                                 \
    }
#include "functions.h"

void paso_free(void *result) {
    free(result);
}
