/* ranks LEVEL: datasets on several ranks, at an MPI thread level. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sys/mman.h>

#include <paso_mpi.h>

#include "work.h"

static int level;
static pthread_t main_thread;

static void check_thread(void) {
    CHECK(level == MPI_THREAD_MULTIPLE || pthread_equal(pthread_self(), main_thread));
}

/* These take the place of MPI's own, as a profiler's would. */

int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request *request) {
    check_thread();
    return PMPI_Isend(data, count, type, to, tag, comm, request);
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Request *request) {
    check_thread();
    return PMPI_Irecv(data, count, type, from, tag, comm, request);
}

int MPI_Test(MPI_Request *request, int *done, MPI_Status *status) {
    check_thread();
    return PMPI_Test(request, done, status);
}

static _Atomic int live_splits;

int MPI_Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm *part) {
    check_thread();
    live_splits++;
    return PMPI_Comm_split(comm, colour, key, part);
}

int MPI_Comm_free(MPI_Comm *comm) {
    check_thread();
    live_splits--;
    return PMPI_Comm_free(comm);
}

static paso_ranks ranks_of(MPI_Comm comm) {
    paso_ranks ranks;
    CHECK(paso_mpi_ranks(comm, &ranks) == NULL);
    return ranks;
}

static void files(const paso_ranks *world, const char *path, const char *async) {
    int splits_before = live_splits;
    paso_parameter parameter = {"AsyncWrite", async};
    paso_options options = {.ranks = world, .parameters = &parameter, .parameter_count = 1};
    struct writer writer = open_writer(path, &options, 5000);
    write_steps(&writer, 20);
    close_writer(&writer);
    CHECK(read_dataset(path, &options) == 20);
    CHECK(live_splits == splits_before);
}

/* Half of the ranks write, and half read. The writer waits for each step's release. */
static void stream(const paso_ranks *world) {
    int is_writer = world->rank < world->size / 2;
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, is_writer, 0, &half);
    paso_ranks ranks = ranks_of(half);
    MPI_Comm_free(&half);
    paso_parameter parameters[] = {{"QueueLimit", "1"}, {"NetworkInterface", "lo"}};
    paso_options options = {.engine = "SST", .ranks = &ranks, .parameters = parameters, .parameter_count = 2};
    if (is_writer) {
        struct writer writer = open_writer("stream", &options, 5000);
        paso_mpi_release(&ranks);
        write_steps(&writer, 20);
        close_writer(&writer);
    } else {
        CHECK(read_dataset("stream", &options) == 20);
    }
    paso_mpi_release(&ranks);
}

static void one_rank_sends_nothing(const paso_ranks *world) {
    paso_ranks self = ranks_of(MPI_COMM_SELF);
    paso_ranks mute = {.size = self.size, .rank = self.rank};
    char path[32];
    snprintf(path, sizeof path, "self%d.bp", world->rank);
    struct writer writer = open_writer(path, &(paso_options){.ranks = &mute}, 10);
    write_steps(&writer, 2);
    close_writer(&writer);
    paso_mpi_release(&self);
    CHECK(paso_open(path, PASO_READ, &(paso_options){.ranks = &self}, &writer.dataset) == PASO_INVALID);
}

static void all_fail_together(const paso_ranks *world) {
    paso_options options = {.ranks = world};
    paso_dataset reader;
    CHECK(paso_open("missing.bp", PASO_READ_RANDOM_ACCESS, &options, &reader) == PASO_NOT_FOUND);

    struct writer writer = open_writer("abandoned.bp", &options, 10);
    write_steps(&writer, 1);
    OK(paso_begin_step(writer.dataset, PASO_NO_TIMEOUT, NULL));
    if (world->rank == 1) {
        paso_abandon(writer.dataset);
    } else {
        CHECK(paso_end_step(writer.dataset) != PASO_OK);
        ERROR_HAS("rank 1");
        paso_close(writer.dataset);
    }
    free(writer.cells);
}

static size_t await_message(const paso_ranks *ranks, uint64_t request, int is_receive) {
    size_t size = 0;
    for (int done = 0; !done;) {
        CHECK(ranks->test(&request, &done, is_receive ? &size : NULL) == 0);
    }
    return size;
}

/* The same few pages are mapped again and again, so the message takes little memory. */
static void long_message(const paso_ranks *world) {
    const size_t piece = (size_t)16 << 20;
    const size_t size = ((size_t)2 << 30) + 5;
    char *data = mmap(NULL, size + piece, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    FILE *pages = tmpfile();
    CHECK(fseek(pages, piece - 1, SEEK_SET) == 0 && fputc(0, pages) == 0 && fflush(pages) == 0);
    for (size_t offset = piece; offset + piece < size; offset += piece) {
        CHECK(mmap(data + offset, piece, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fileno(pages), 0) !=
              MAP_FAILED);
    }
    uint64_t request;
    if (world->rank == 0) {
        data[0] = 1;
        data[size - 1] = 2;
        CHECK(world->send(world->group, 1, 0, data, size, &request) == 0);
        await_message(world, request, 0);
    } else if (world->rank == 1) {
        CHECK(world->receive(world->group, 0, 0, data, size + 9, &request) == 0);
        CHECK(await_message(world, request, 1) == size);
        CHECK(data[0] == 1 && data[size - 1] == 2);
    }
    fclose(pages);
}

static void errors_and_withdrawal(const paso_ranks *world) {
    char text[200] = "";
    uint64_t request;
    int code = world->send(world->group, world->size + 5, 0, text, 1, &request);
    CHECK(code != 0);
    world->explain(code, text, sizeof text);
    CHECK(strcasestr(text, "rank") != NULL);

    int done = 1;
    size_t size;
    CHECK(world->receive(world->group, 0, 9, text, 1, &request) == 0);
    CHECK(world->withdraw(&request, &done, &size) == 0 && !done);

    paso_ranks none;
    CHECK(strstr(paso_mpi_ranks(MPI_COMM_NULL, &none), "MPI_COMM_NULL") != NULL);
}

int main(int count, char **arguments) {
    paso_ranks world;
    CHECK(strstr(paso_mpi_ranks(MPI_COMM_WORLD, &world), "MPI_Init") != NULL);
    const char *scenario = arguments[1];
    int wanted = strcmp(scenario, "multiple") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(&count, &arguments, wanted, &level);
    CHECK(level == wanted);
    main_thread = pthread_self();
    world = ranks_of(MPI_COMM_WORLD);
    if (strcmp(scenario, "long") == 0) {
        long_message(&world);
        paso_mpi_release(&world);
        return MPI_Finalize();
    }

    files(&world, "plain.bp", "false");
    files(&world, "async.bp", "true");
    files(&world, "async2.bp", "true");
    stream(&world);
    one_rank_sends_nothing(&world);
    all_fail_together(&world);
    errors_and_withdrawal(&world);

    struct writer late = open_writer("late.bp", &(paso_options){.ranks = &world}, 10);
    write_steps(&late, 1);
    MPI_Finalize();
    CHECK(paso_close(late.dataset) == PASO_FAILED);
    ERROR_HAS("MPI_Finalize");
    free(late.cells);
    paso_mpi_release(&world);
    return 0;
}
