//go:build linux

/*
 * Keeps the Go runtime and the program's signals apart.
 *
 * A signal handler runs on the stack that it interrupts, and a goroutine's has only a few KiB. The
 * program can install a handler at any moment, so nothing here depends on which it has:
 *
 *   - The runtime's threads block every signal but those of faults.
 *   - A thread of the program gets a goroutine with a stack as large as its own: see process.go.
 *   - The runtime installs no handler, and changes none. This file has two, which pass on what is not paso's.
 *
 * The linker sends the runtime's calls of sigaction and pthread_create here.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "_cgo_export.h"
#include "process.h"

/* For a thread of the program, this is the loader's flag. Each copy of the engine has little room for such variables. */
static _Thread_local const volatile sig_atomic_t *inside_flag;

static int is_inside_paso(void) {
    return inside_flag != NULL && *inside_flag;
}

int paso_is_callers_thread(void) {
    return inside_flag != NULL;
}

int __real_sigaction(int signal, const struct sigaction *action, struct sigaction *old);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument);

/* The runtime may look, but not change. */
PASO_HIDDEN int __wrap_sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
    (void)action;
    return __real_sigaction(signal, NULL, old);
}

/* A handler of paso's that stands before the program's action for one signal. */
struct guard {
    int signal;
    void (*handle)(int, siginfo_t *, void *);
    struct sigaction programs;
};

/* Puts the guard in front, unless it is there still. */
static void install(struct guard *guard) {
    static pthread_mutex_t installing = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&installing);
    struct sigaction action;
    __real_sigaction(guard->signal, NULL, &action);
    if (action.sa_sigaction != guard->handle) {
        guard->programs = action;
        action.sa_flags |= action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN ? SA_RESTART : 0;
        action.sa_flags |= SA_SIGINFO;
        action.sa_sigaction = guard->handle;
        sigfillset(&action.sa_mask);
        __real_sigaction(guard->signal, &action, NULL);
    }
    pthread_mutex_unlock(&installing);
}

/* Calls the program's handler, if it has one. That may call the handler which it replaced, which is the guard. */
static void pass_on(const struct guard *guard, siginfo_t *info, void *interrupted) {
    enum { PASSED_ON = 0x7061736f };
    const struct sigaction *action = &guard->programs;
    if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN || info->si_errno == PASSED_ON) {
        return;
    }
    info->si_errno = PASSED_ON; /* Linux has no use for the field. */
    if (action->sa_flags & SA_SIGINFO) {
        action->sa_sigaction(guard->signal, info, interrupted);
    } else {
        action->sa_handler(guard->signal);
    }
}

/*
 * When the runtime first runs on a thread it unblocks SIGPROF, SIGCHLD, SIGRTMIN and SIGURG, and
 * calls no C code afterwards. So the thread leaves a SIGURG pending for itself. That arrives at the
 * very moment, and its handler changes the mask that the thread returns to.
 */

static void handle_urgent(int signal, siginfo_t *info, void *interrupted);
static struct guard urgent = {.signal = SIGURG, .handle = handle_urgent};

static void handle_urgent(int signal, siginfo_t *info, void *interrupted) {
    if (info->si_code == SI_QUEUE && info->si_value.sival_ptr == &urgent) {
        sigset_t *mask = &((ucontext_t *)interrupted)->uc_sigmask;
        sigaddset(mask, SIGPROF);
        sigaddset(mask, SIGCHLD);
        sigaddset(mask, SIGRTMIN);
        sigaddset(mask, SIGSTKFLT);
        sigaddset(mask, signal);
        return;
    }
    /* The runtime sends the signal to interrupt a goroutine. It does without, if it gets no answer. */
    int is_runtimes = info->si_code == SI_TKILL && is_inside_paso();
    if (!is_runtimes) {
        pass_on(&urgent, info, interrupted);
    }
}

/* All signals are blocked now, and stay so once the runtime has taken the thread. */
static void keep_signals_blocked(void) {
    install(&urgent);
    pthread_sigqueue(pthread_self(), SIGURG, (union sigval){.sival_ptr = &urgent});
}

/* A write to a closed socket raises SIGPIPE on the thread that made it, which may be the program's. */

static void handle_broken_pipe(int signal, siginfo_t *info, void *interrupted);
static struct guard broken_pipe = {.signal = SIGPIPE, .handle = handle_broken_pipe};

static void handle_broken_pipe(int signal, siginfo_t *info, void *interrupted) {
    if (is_inside_paso()) {
        return;
    }
    if (broken_pipe.programs.sa_handler == SIG_DFL) {
        __real_sigaction(signal, &broken_pipe.programs, NULL);
        raise(signal);
    }
    pass_on(&broken_pipe, info, interrupted);
}

void paso_guard_broken_pipes(void) {
    struct sigaction action;
    __real_sigaction(SIGPIPE, NULL, &action);
    if (action.sa_handler != SIG_IGN) {
        install(&broken_pipe);
    }
}

struct start {
    void *(*run)(void *);
    void *argument;
};

static void *start_runtime_thread(void *argument) {
    struct start start = *(struct start *)argument;
    free(argument);
    keep_signals_blocked();
    return start.run(start.argument);
}

/* Whoever creates a thread has blocked all signals: the loader for the first, and then the runtime. */
PASO_HIDDEN int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                                      void *argument) {
    struct start *start = malloc(sizeof *start);
    if (start == NULL) {
        return EAGAIN;
    }
    *start = (struct start){run, argument};
    int problem = __real_pthread_create(thread, attributes, start_runtime_thread, start);
    if (problem != 0) {
        free(start);
    }
    return problem;
}

/* Prepares a thread of the program for its first call. The loader has blocked all signals. */
void paso_engine_adopt_thread(const volatile sig_atomic_t *is_inside) {
    inside_flag = is_inside;
    stack_t signal_stack;
    sigaltstack(NULL, &signal_stack);
    keep_signals_blocked();
    paso_go_grow_stack();
    /* The runtime gives a thread a signal stack of 32 KiB, which a handler with SA_ONSTACK could overflow. */
    sigaltstack(&signal_stack, NULL);
}
