/* A forked child can use paso, and leaves its parent's datasets alone. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>

#include "work.h"

#include "children.h"

/* It skips the exit handlers, among them a leak check that cannot see the parent's other threads. */
static void end_child(void) {
    _Exit(0);
}

static void inherited_handles_are_stale(void) {
    struct writer parent = open_writer("parent.bp", NULL, 100);
    write_steps(&parent, 2);
    pid_t child = start_child();
    if (child == 0) {
        CHECK(paso_begin_step(parent.dataset, 0, NULL) == PASO_INVALID);
        ERROR_HAS("fork");
        struct writer own = open_writer("child.bp", NULL, 100);
        CHECK(paso_close(parent.dataset) == PASO_INVALID);
        CHECK(paso_put(parent.x, NULL, parent.cells, 800) == PASO_INVALID);
        paso_dataset second;
        CHECK(paso_open("parent.bp", PASO_APPEND, NULL, &second) == PASO_LOCKED);
        write_steps(&own, 3);
        close_writer(&own);
        end_child();
    }
    await_success(child);
    write_steps(&parent, 2);
    close_writer(&parent);
    CHECK(read_dataset("parent.bp", NULL) == 4);
    CHECK(read_dataset("child.bp", NULL) == 3);
}

static void descend(int generations) {
    write_and_read("generation.bp", 100000, 2);
    if (generations > 0) {
        pid_t child = start_child();
        if (child == 0) {
            descend(generations - 1);
            end_child();
        }
        await_success(child);
    }
}

static void grandchildren(void) {
    descend(5);
}

/* The address sanitizer's own malloc stays locked in a child that is forked while another thread is in it. */
#ifndef __SANITIZE_ADDRESS__
static atomic_bool should_stop;

static void *write_until_stopped(void *unused) {
    while (!should_stop) {
        write_and_read("busy.bp", 100, 50);
    }
    return unused;
}

static void fork_while_another_thread_writes(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, write_until_stopped, NULL) == 0);
    for (int i = 0; i < 20; i++) {
        pid_t child = start_child();
        if (child == 0) {
            write_and_read("child.bp", 1000, 2);
            end_child();
        }
        await_success(child);
    }
    should_stop = 1;
    pthread_join(thread, NULL);
}
#endif

/* The writer forks a child that lives until this process ends, and then dies. */
static void start_dying_writer(const char *path, const paso_options *options, struct event forked,
                               struct event may_die) {
    struct event test_ends = new_event();
    if (start_child() != 0) {
        return;
    }
    close(test_ends.ends[1]);
    struct writer writer = open_writer(path, options, 100);
    write_steps(&writer, 1);
    if (fork() == 0) {
        announce(forked);
        char byte;
        _Exit((int)read(test_ends.ends[0], &byte, 1));
    }
    await_event(may_die);
    raise(SIGKILL);
}

static void child_does_not_keep_the_lock(void) {
    struct event forked = new_event();
    start_dying_writer("dying.bp", NULL, forked, forked);
    wait(NULL);
    paso_dataset dataset;
    OK(paso_open("dying.bp", PASO_READ, NULL, &dataset));
    CHECK(read_steps(dataset, PASO_WRITER_DIED) == 1);
    paso_close(dataset);
    OK(paso_open("dying.bp", PASO_APPEND, NULL, &dataset));
    OK(paso_close(dataset));
}

static void child_does_not_keep_the_connections(void) {
    paso_parameter on_loopback = {"NetworkInterface", "lo"};
    paso_options stream = {.engine = "SST", .parameters = &on_loopback, .parameter_count = 1};
    struct event forked = new_event();
    struct event may_die = new_event();
    start_dying_writer("stream", &stream, forked, may_die);
    paso_dataset reader;
    OK(paso_open("stream", PASO_READ, &stream, &reader));
    OK(paso_begin_step(reader, PASO_NO_TIMEOUT, NULL));
    OK(paso_end_step(reader));
    await_event(forked);
    announce(may_die);
    wait(NULL);
    CHECK(paso_begin_step(reader, 20, NULL) == PASO_WRITER_DIED);
    paso_close(reader);
}

int main(int count, char **arguments) {
    (void)count;
    static const struct scenario scenarios[] = {
        SCENARIO(inherited_handles_are_stale),
        SCENARIO(grandchildren),
#ifndef __SANITIZE_ADDRESS__
        SCENARIO(fork_while_another_thread_writes),
#endif
        SCENARIO(child_does_not_keep_the_lock),
        SCENARIO(child_does_not_keep_the_connections),
        {NULL, NULL},
    };
    return run_scenario(arguments, scenarios);
}
