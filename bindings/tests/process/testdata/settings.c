/* The settings of a thread and a process are the same after a call as before. */
#define _GNU_SOURCE
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <sys/resource.h>

#include "work.h"

static void floating_point(void) {
    enum { COUNT = 1 << 20 };
    struct writer writer = {.cells = calloc(COUNT, sizeof(double))};
    for (int i = 0; i < COUNT; i += 1000) {
        writer.cells[i + 1] = NAN;
    }
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT);
    int traps = fegetexcept();

    OK(paso_open("nan.bp", PASO_WRITE, NULL, &writer.dataset));
    paso_variable_info info = {
        .name = "x", .type = PASO_DOUBLE, .kind = PASO_GLOBAL_ARRAY, .axes = 1, .shape = {COUNT}};
    OK(paso_define(writer.dataset, &info, &writer.x));
    OK(paso_begin_step(writer.dataset, 0.1, NULL));
    OK(paso_put(writer.x, NULL, writer.cells, COUNT * sizeof(double)));
    OK(paso_end_step(writer.dataset));
    close_writer(&writer);

    CHECK(fetestexcept(FE_ALL_EXCEPT) == 0);
    CHECK(fegetexcept() == traps);
    fedisableexcept(FE_ALL_EXCEPT);
    volatile double one = 1;
    volatile double tiny = 1e-30;
    CHECK(one + tiny > one);
}

static void error_number(void) {
    paso_dataset reader;
    errno = EDOM;
    CHECK(paso_open("missing.bp", PASO_READ_RANDOM_ACCESS, NULL, &reader) == PASO_NOT_FOUND);
    CHECK(errno == EDOM);
}

static void open_file_limit(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 200;
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    write_and_read("first.bp", 10, 1);
    getrlimit(RLIMIT_NOFILE, &limit);
    CHECK(limit.rlim_cur == 200);
}

/* The address sanitizer cannot live under such a limit. */
#ifndef __SANITIZE_ADDRESS__
static void address_space_limit(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur = 1 << 30;
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
    paso_dataset writer;
    CHECK(paso_open("first.bp", PASO_WRITE, NULL, &writer) == PASO_FAILED);
    ERROR_HAS("ulimit -v");
    CHECK(paso_error_number() == ENOMEM);

    limit.rlim_cur = (rlim_t)3 << 30;
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
    write_and_read("first.bp", 10, 1);
}
#endif

static pthread_barrier_t all_threads;

static void *fail_to_open(void *path) {
    paso_dataset reader;
    pthread_barrier_wait(&all_threads);
    CHECK(paso_open(path, PASO_READ_RANDOM_ACCESS, NULL, &reader) == PASO_NOT_FOUND);
    pthread_barrier_wait(&all_threads);
    ERROR_HAS(path);
    return NULL;
}

/* They also race to load the engine. */
static void threads_have_their_own_errors(void) {
    enum { THREADS = 4 };
    char paths[THREADS][8] = {"a.bp", "b.bp", "c.bp", "d.bp"};
    pthread_t threads[THREADS];
    pthread_barrier_init(&all_threads, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        CHECK(pthread_create(&threads[i], NULL, fail_to_open, paths[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    CHECK(strcmp(paso_error(), "") == 0);
}

int main(int count, char **arguments) {
    (void)count;
    static const struct scenario scenarios[] = {
        SCENARIO(floating_point),
        SCENARIO(error_number),
        SCENARIO(open_file_limit),
#ifndef __SANITIZE_ADDRESS__
        SCENARIO(address_space_limit),
#endif
        SCENARIO(threads_have_their_own_errors),
        {NULL, NULL},
    };
    return run_scenario(arguments, scenarios);
}
