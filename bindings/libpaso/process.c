/*
 * Keeps the Go runtime and the program's signals apart.
 *
 * A signal handler runs on the stack that it interrupts, and a goroutine's has only a few KiB. The
 * program can install a handler at any moment, so nothing here depends on which it has:
 *
 *   - The runtime's threads block every signal but those of faults.
 *   - A thread of the program gets a goroutine with a stack as large as its own: see process.go.
 *   - The runtime installs no handler, and changes none.
 *
 * The linker sends the runtime's calls of sigaction and pthread_create here.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "_cgo_export.h"

#define HIDDEN __attribute__((visibility("hidden")))

int __real_sigaction(int signal, const struct sigaction *action, struct sigaction *old);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument);

/* The runtime may look, but not change. */
HIDDEN int __wrap_sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
    (void)action;
    return __real_sigaction(signal, NULL, old);
}

/*
 * When the runtime first runs on a thread it unblocks SIGPROF, SIGCHLD, SIGRTMIN and SIGURG, and
 * calls no C code afterwards. So the thread leaves a SIGURG pending for itself. That arrives at the
 * very moment, and its handler changes the mask that the thread returns to.
 */

static pthread_mutex_t installing = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction programs_action;

/* Its address tells such a SIGURG from any other. It is the same in every copy of the engine. */
#define BLOCK_AGAIN ((void *)pthread_sigmask)

static void handle_urgent(int signal, siginfo_t *info, void *interrupted) {
    if (info->si_code == SI_QUEUE && info->si_value.sival_ptr == BLOCK_AGAIN) {
        sigset_t *mask = &((ucontext_t *)interrupted)->uc_sigmask;
        sigaddset(mask, SIGPROF);
        sigaddset(mask, SIGCHLD);
        sigaddset(mask, SIGRTMIN);
        sigaddset(mask, SIGSTKFLT);
        sigaddset(mask, SIGURG);
        return;
    }
    if (programs_action.sa_handler == SIG_DFL || programs_action.sa_handler == SIG_IGN) {
        return;
    }
    if (programs_action.sa_flags & SA_SIGINFO) {
        programs_action.sa_sigaction(signal, info, interrupted);
    } else {
        programs_action.sa_handler(signal);
    }
}

/* All signals are blocked now, and stay so once the runtime has taken the thread. */
static void keep_signals_blocked(void) {
    struct sigaction ours = {.sa_sigaction = handle_urgent, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&ours.sa_mask);
    struct sigaction current;
    pthread_mutex_lock(&installing);
    __real_sigaction(SIGURG, NULL, &current);
    if (current.sa_sigaction != handle_urgent) {
        programs_action = current;
        __real_sigaction(SIGURG, &ours, NULL);
    }
    pthread_mutex_unlock(&installing);
    pthread_sigqueue(pthread_self(), SIGURG, (union sigval){.sival_ptr = BLOCK_AGAIN});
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
HIDDEN int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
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
void paso_engine_adopt_thread(void) {
    stack_t signal_stack;
    sigaltstack(NULL, &signal_stack);
    keep_signals_blocked();
    paso_go_grow_stack();
    /* The runtime gives a thread a signal stack of 32 KiB, which a handler with SA_ONSTACK could overflow. */
    sigaltstack(&signal_stack, NULL);
}
