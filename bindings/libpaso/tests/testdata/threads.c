/* Threads that share a dataset, and one that closes it under the others. */
#include "check.h"

#include <pthread.h>
#include <semaphore.h>

enum { thread_count = 4, rounds = 500 };

static paso_dataset dataset;
static paso_variable u;
static sem_t at_work;
static pthread_t threads[thread_count];

static void start(void *(*work)(void *), size_t count) {
    CHECK(sem_init(&at_work, 0, 0) == 0);
    for (size_t i = 0; i < count; i++) {
        CHECK(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    }
}

static void join(size_t count) {
    for (size_t i = 0; i < count; i++) {
        CHECK(pthread_join(threads[i], NULL) == 0);
    }
}

static void *put_own_cells(void *thread) {
    for (size_t i = (size_t)thread; i < thread_count * rounds; i += thread_count) {
        OK(paso_put(u, SELECT(.axes = 1, .start = &i, .count = SIZES(1)), &(double){i}, sizeof(double)));
    }
    return NULL;
}

static void writers(void) {
    dataset = open_dataset("a.bp", PASO_WRITE);
    u = define_line(dataset, "u", thread_count * rounds);
    start(put_own_cells, thread_count);
    join(thread_count);
    OK(paso_close(dataset));

    static double cells[thread_count * rounds];
    dataset = open_dataset("a.bp", PASO_READ_RANDOM_ACCESS);
    OK(paso_get(inquire(dataset, "u"), NULL, cells, sizeof cells));
    for (size_t i = 0; i < LENGTH(cells); i++) {
        CHECK(cells[i] == i);
    }
    OK(paso_close(dataset));
}

static void *read_own_step_until_closed(void *thread) {
    size_t step = (size_t)thread;
    for (int round = 0;; round++) {
        paso_variable found;
        paso_variable_info info;
        double cells[4];
        paso_status status = paso_inquire(dataset, "u", &found);
        if (status == PASO_OK) {
            status = paso_describe(found, NULL, &info);
        }
        if (status == PASO_OK) {
            status = paso_get(found, SELECT(STEP(step), .numbering = PASO_VARIABLE_STEPS), cells, sizeof cells);
        }
        if (status != PASO_OK) {
            REFUSED(status, "the handle is not");
            return NULL;
        }
        CHECK(cells[3] == 10 * step + 3);
        if (round == rounds) {
            sem_post(&at_work);
        }
    }
}

static void close_under_readers(void) {
    write_ramps("a.bp", PASO_WRITE, thread_count);
    dataset = open_dataset("a.bp", PASO_READ_RANDOM_ACCESS);
    start(read_own_step_until_closed, thread_count);
    for (int i = 0; i < thread_count; i++) {
        sem_wait(&at_work);
    }
    OK(paso_close(dataset));
    join(thread_count);
}

static void *wait_for_step(void *thread) {
    sem_post(&at_work);
    CHECK(paso_begin_step(dataset, PASO_NO_TIMEOUT, NULL) == PASO_INVALID);
    return thread;
}

/* Over the rounds, the close comes both before and during the wait. */
static void close_under_waiter(void) {
    paso_dataset writer = open_dataset("a.bp", PASO_WRITE);
    for (int i = 0; i < 20; i++) {
        dataset = open_dataset("a.bp", PASO_READ);
        start(wait_for_step, 1);
        sem_wait(&at_work);
        write_ramps("b.bp", PASO_WRITE, i);
        OK(paso_close(dataset));
        join(1);
    }
    OK(paso_close(writer));
}

static paso_interrupter interrupter;

static void *wait_until_interrupted(void *unused) {
    OK(paso_begin_interruptible(&interrupter));
    REFUSED(paso_begin_interruptible(&(paso_interrupter){0}), "has an interrupter already");
    sem_post(&at_work);
    FAILS(paso_begin_step(dataset, PASO_NO_TIMEOUT, NULL), PASO_INTERRUPTED, "a.bp");
    OK(paso_end_interruptible(interrupter));
    CHECK(paso_begin_step(dataset, 0, NULL) == PASO_NOT_READY);
    return unused;
}

static void interrupt_waiter(void) {
    paso_dataset writer = open_dataset("a.bp", PASO_WRITE);
    dataset = open_dataset("a.bp", PASO_READ);
    start(wait_until_interrupted, 1);
    sem_wait(&at_work);
    OK(paso_interrupt(interrupter));
    write_ramps("b.bp", PASO_WRITE, 1); /* Other threads' calls go on. */
    join(1);
    REFUSED(paso_interrupt(interrupter), "not that of an interrupter");
    OK(paso_close(dataset));
    OK(paso_close(writer));
}

int main(int argc, char **argv) {
    static const struct test_case cases[] = {
        {"writers", writers},
        {"close_under_readers", close_under_readers},
        {"close_under_waiter", close_under_waiter},
        {"interrupt_waiter", interrupt_waiter},
    };
    return run_case(argc, argv, cases, LENGTH(cases));
}
