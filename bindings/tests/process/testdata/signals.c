/* The program's signals work as they do without paso. */
#define _GNU_SOURCE
#include <dirent.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "work.h"

#include "children.h"

static volatile sig_atomic_t signals_handled;

__attribute__((noinline)) static void use_much_stack(int signal) {
    volatile char frame[1 << 20];
    for (size_t i = 0; i < sizeof frame; i += i < sizeof frame - 65536 ? 4096 : 8) {
        frame[i] = (char)signal;
    }
}

/* It gets quick in the end, since on a slow machine it could take all the time between signals. */
static void large_handler(int signal) {
    if (signals_handled++ < 500) {
        use_much_stack(signal);
    }
}

static void handle(int signal, void (*handler)(int), int flags) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    sigfillset(&action.sa_mask);
    CHECK(sigaction(signal, &action, NULL) == 0);
}

static void start_timer(int which, int microseconds) {
    struct itimerval timer = {.it_interval.tv_usec = microseconds, .it_value.tv_usec = microseconds};
    CHECK(setitimer(which, &timer, NULL) == 0);
}

/* Large blocks keep paso's own threads busy, and new datasets keep its garbage collector so. */
static void work_until_handled(int signals) {
    while (signals_handled < signals) {
        write_and_read("large.bp", 1 << 18, 2);
        write_and_read("small.bp", 10, 200);
    }
}

static void alarm_before_loading(void) {
    handle(SIGALRM, large_handler, 0);
    start_timer(ITIMER_REAL, 2000);
    work_until_handled(300);
}

static void alarm_after_loading(void) {
    for (int i = 0; i < 20; i++) {
        write_and_read("large.bp", 1 << 20, 1);
    }
    handle(SIGALRM, large_handler, 0);
    start_timer(ITIMER_REAL, 1000);
    work_until_handled(500);
}

static void alarm_that_asks_for_a_signal_stack(void) {
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL); /* The address sanitizer has set a small one. */
    write_and_read("first.bp", 10, 1);
    handle(SIGALRM, large_handler, SA_ONSTACK);
    start_timer(ITIMER_REAL, 1000);
    work_until_handled(500);
}

static void profiling_timer(void) {
    write_and_read("first.bp", 1 << 20, 1);
    handle(SIGPROF, large_handler, SA_RESTART);
    start_timer(ITIMER_PROF, 1000);
    work_until_handled(150);
}

static void *write_briefly(void *path) {
    write_and_read(path, 1000, 5);
    return NULL;
}

/* A thread's first call is another path than its later ones. */
static void new_threads(void) {
    handle(SIGPROF, large_handler, SA_RESTART);
    while (signals_handled < 500) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, write_briefly, "thread.bp") == 0);
        while (pthread_tryjoin_np(thread, NULL) != 0) {
            pthread_kill(thread, SIGPROF);
            usleep(300);
        }
    }
}

static unsigned long long blocked_signals(const char *thread) {
    char path[300];
    snprintf(path, sizeof path, "/proc/self/task/%s/status", thread);
    FILE *status = fopen(path, "r");
    unsigned long long mask = 0;
    for (char line[500]; fgets(line, sizeof line, status) != NULL;) {
        sscanf(line, "SigBlk: %llx", &mask);
    }
    fclose(status);
    return mask;
}

static void pasos_threads_take_no_signals(void) {
    write_and_read("large.bp", 1 << 20, 3);
    int signals[] = {SIGHUP, SIGINT, SIGUSR1, SIGPIPE, SIGALRM, SIGTERM, SIGCHLD, SIGPROF, SIGRTMIN, SIGRTMAX};
    int others = 0;
    DIR *threads = opendir("/proc/self/task");
    for (struct dirent *thread; (thread = readdir(threads)) != NULL;) {
        if (thread->d_name[0] == '.' || atoi(thread->d_name) == getpid()) {
            continue;
        }
        others++;
        for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
            CHECK(blocked_signals(thread->d_name) >> (signals[i] - 1) & 1);
        }
    }
    closedir(threads);
    CHECK(others > 0);
}

static void settings_stay(void) {
    handle(SIGUSR1, large_handler, 0);
    handle(SIGFPE, large_handler, 0);
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGCHLD);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    struct sigaction before[32];
    for (int signal = 1; signal < 32; signal++) {
        sigaction(signal, NULL, &before[signal]);
    }
    stack_t stack_before, stack_after;
    sigaltstack(NULL, &stack_before);

    write_and_read("first.bp", 10, 1);

    sigprocmask(SIG_SETMASK, NULL, &mask);
    for (int signal = 1; signal < 32; signal++) {
        struct sigaction after;
        sigaction(signal, NULL, &after);
        CHECK(signal == SIGURG || after.sa_handler == before[signal].sa_handler);
        CHECK(signal == SIGURG || after.sa_flags == before[signal].sa_flags);
        CHECK(sigismember(&mask, signal) == (signal == SIGCHLD));
    }
    sigaltstack(NULL, &stack_after);
    CHECK(stack_after.ss_flags == stack_before.ss_flags && stack_after.ss_sp == stack_before.ss_sp);
}

static void urgent_data_reaches_the_program(void) {
    handle(SIGURG, large_handler, 0);
    write_and_read("first.bp", 10, 1);
    signals_handled = 0;
    raise(SIGURG);
    CHECK(signals_handled > 0);
}

static char *guarded_page;

static void unguard_page(int signal) {
    (void)signal;
    mprotect(guarded_page, 4096, PROT_READ);
}

/* Some garbage collectors and checkpointing libraries do this. */
static void faults_reach_the_program(void) {
    handle(SIGSEGV, unguard_page, 0);
    guarded_page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct writer writer = open_writer("guarded.bp", NULL, 8);
    OK(paso_begin_step(writer.dataset, PASO_NO_TIMEOUT, NULL));
    OK(paso_put(writer.x, NULL, guarded_page, 8 * sizeof(double)));
    OK(paso_end_step(writer.dataset));
    close_writer(&writer);
}

static paso_dataset waiting_reader;

static void close_and_exit(int signal) {
    (void)signal;
    _Exit(paso_close(waiting_reader) == PASO_INVALID && strstr(paso_error(), "signal handler") != NULL ? 0 : 1);
}

/* The child waits for a step that never comes, and a timer sends it the signal. */
static pid_t interrupt_wait(int signal, void (*handler)(int)) {
    pid_t child = start_child();
    if (child != 0) {
        return child;
    }
    handle(signal, handler, 0);
    OK(paso_open("idle.bp", PASO_READ, NULL, &waiting_reader));
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = signal}, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 300000000}, NULL) == 0);
    paso_begin_step(waiting_reader, PASO_NO_TIMEOUT, NULL);
    _Exit(1);
}

static void waits_can_be_interrupted(void) {
    struct writer writer = open_writer("idle.bp", NULL, 1);
    await_death_by(interrupt_wait(SIGINT, SIG_DFL), SIGINT);
    await_death_by(interrupt_wait(SIGTERM, SIG_DFL), SIGTERM);
    await_success(interrupt_wait(SIGTERM, close_and_exit));
    close_writer(&writer);
}

static const paso_parameter on_loopback = {"NetworkInterface", "lo"};
static const paso_options stream = {.engine = "SST", .parameters = &on_loopback, .parameter_count = 1};

/* A lost peer is noticed too soon for a test to count on, so a warning makes the same kind of write. */
static void warn_into(struct event broken) {
    int standard_error = dup(STDERR_FILENO);
    dup2(broken.ends[1], STDERR_FILENO);
    paso_parameter unknown = {"Unknown", "1"};
    paso_options options = {.parameters = &unknown, .parameter_count = 1, .lenient = 1};
    struct writer writer = open_writer("warns.bp", &options, 1);
    dup2(standard_error, STDERR_FILENO);
    close_writer(&writer);
}

/* paso's writes to what has no other end raise no signal. The program's own still ends it. */
static void lose_the_writer(struct event reached) {
    pid_t child = start_child();
    if (child == 0) {
        struct writer writer = open_writer("stream", &stream, 10);
        write_steps(&writer, 3);
        announce(reached);
        pause();
    }
    paso_dataset reader;
    OK(paso_open("stream", PASO_READ, &stream, &reader));
    OK(paso_begin_step(reader, PASO_NO_TIMEOUT, NULL));
    await_event(reached);
    kill(child, SIGKILL);
    await_death_by(child, SIGKILL);
    paso_end_step(reader);
    paso_close(reader);

    struct event broken = new_event();
    close(broken.ends[0]);
    warn_into(broken);

    announce(reached);
    announce(broken);
}

static void broken_pipes(void) {
    struct event reached = new_event();
    pid_t child = start_child();
    if (child == 0) {
        handle(SIGPIPE, SIG_DFL, 0);
        lose_the_writer(reached);
        _Exit(1);
    }
    await_death_by(child, SIGPIPE);
    close(reached.ends[1]);
    await_event(reached);
}

int main(int count, char **arguments) {
    (void)count;
    static const struct scenario scenarios[] = {
        SCENARIO(alarm_before_loading),
        SCENARIO(alarm_after_loading),
        SCENARIO(alarm_that_asks_for_a_signal_stack),
        SCENARIO(profiling_timer),
        SCENARIO(new_threads),
        SCENARIO(pasos_threads_take_no_signals),
        SCENARIO(settings_stay),
        SCENARIO(urgent_data_reaches_the_program),
        SCENARIO(faults_reach_the_program),
        SCENARIO(waits_can_be_interrupted),
        SCENARIO(broken_pipes),
        {NULL, NULL},
    };
    int status = run_scenario(arguments, scenarios);
    start_timer(ITIMER_REAL, 0);
    start_timer(ITIMER_PROF, 0);
    return status;
}
