/* Child processes, and pipes by which they take turns with their parent. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Is fork, for a child that does not outlive a test that fails. */
static inline pid_t start_child(void) {
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    }
    return child;
}

static inline int await_status(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    return status;
}

static inline void await_success(pid_t child) {
    CHECK(await_status(child) == 0);
}

static inline void await_death_by(pid_t child, int signal) {
    int status = await_status(child);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == signal);
}

struct event {
    int ends[2];
};

static inline struct event new_event(void) {
    struct event event;
    CHECK(pipe(event.ends) == 0);
    return event;
}

static inline void announce(struct event event) {
    CHECK(write(event.ends[1], "", 1) == 1);
}

static inline void await_event(struct event event) {
    char byte;
    CHECK(read(event.ends[0], &byte, 1) == 1);
}
