/*
 * MPI for paso. All of it is in this header, so that one libpaso serves every MPI library.
 *
 *     paso_ranks ranks;
 *     const char *problem = paso_mpi_ranks(MPI_COMM_WORLD, &ranks);
 *     paso_options options = {0};
 *     options.ranks = &ranks;
 *     paso_open("run.bp", PASO_WRITE, &options, &dataset);
 *     paso_mpi_release(&ranks);
 *
 * Any thread level will do. Below MPI_THREAD_MULTIPLE, only a thread that has called paso calls MPI.
 */
#ifndef PASO_MPI_H
#define PASO_MPI_H

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include <mpi.h>

#include "paso.h"

/*
 * Fills ranks from a duplicate of comm, and is collective. It returns NULL, or else a
 * constant text that says what is wrong.
 */
static inline const char *paso_mpi_ranks(MPI_Comm comm, paso_ranks *ranks);

/* Frees the duplicate. Open datasets go on. It does no harm a second time, or after MPI_Finalize. */
static inline void paso_mpi_release(paso_ranks *ranks);

/* The rest is not for programs to call. */

/* MPI's own error codes are positive. */
enum { PASO_MPI_FINALIZED = -1 };

/* A handle is an int in one MPI library, and a pointer in another. */
typedef union paso_mpi_handle {
    uint64_t bits;
    MPI_Comm comm;
    MPI_Request request;
} paso_mpi_handle;

static inline int paso_mpi_is_finalized(void) {
    int finalized = 0;
    MPI_Finalized(&finalized);
    return finalized;
}

/* Describes so many bytes, which can be more than an int counts. A type other than MPI_BYTE must be freed. */
static inline int paso_mpi_describe(size_t size, int *count, MPI_Datatype *type) {
    if (size <= INT_MAX) {
        *count = (int)size;
        *type = MPI_BYTE;
        return MPI_SUCCESS;
    }
    const size_t piece_size = (size_t)1 << 30;
    MPI_Datatype piece;
    int code = MPI_Type_contiguous((int)piece_size, MPI_BYTE, &piece);
    if (code != MPI_SUCCESS) {
        return code;
    }
    int lengths[2] = {(int)(size / piece_size), (int)(size % piece_size)};
    MPI_Aint offsets[2] = {0, (MPI_Aint)(size - size % piece_size)};
    MPI_Datatype types[2] = {piece, MPI_BYTE};
    *count = 1;
    code = MPI_Type_create_struct(2, lengths, offsets, types, type);
    MPI_Type_free(&piece);
    return code != MPI_SUCCESS ? code : MPI_Type_commit(type);
}

/* Starts to send `from`, or if that is NULL to receive `into`. */
static inline int paso_mpi_start(uint64_t group, int peer, int tag, const void *from, void *into, size_t size,
                                 uint64_t *request) {
    if (paso_mpi_is_finalized()) {
        return PASO_MPI_FINALIZED;
    }
    int count;
    MPI_Datatype type;
    int code = paso_mpi_describe(size, &count, &type);
    if (code != MPI_SUCCESS) {
        return code;
    }
    paso_mpi_handle ranks = {group};
    paso_mpi_handle started = {0};
    if (from != NULL) {
        code = MPI_Isend(from, count, type, peer, tag, ranks.comm, &started.request);
    } else {
        code = MPI_Irecv(into, count, type, peer, tag, ranks.comm, &started.request);
    }
    if (type != MPI_BYTE) {
        MPI_Type_free(&type); /* MPI keeps it while the message needs it. */
    }
    *request = started.bits;
    return code;
}

static inline int paso_mpi_send(uint64_t group, int to, int tag, const void *data, size_t size, uint64_t *request) {
    return paso_mpi_start(group, to, tag, size > 0 ? data : "", NULL, size, request);
}

static inline int paso_mpi_receive(uint64_t group, int from, int tag, void *data, size_t size, uint64_t *request) {
    return paso_mpi_start(group, from, tag, NULL, data, size, request);
}

static inline int paso_mpi_measure(const MPI_Status *status, size_t *size) {
    MPI_Count bytes = 0;
    int code = MPI_Get_elements_x(status, MPI_BYTE, &bytes);
    *size = (size_t)bytes;
    return code;
}

static inline int paso_mpi_test(uint64_t *request, int *done, size_t *size) {
    if (paso_mpi_is_finalized()) {
        return PASO_MPI_FINALIZED;
    }
    paso_mpi_handle handle = {*request};
    MPI_Status status;
    int code = MPI_Test(&handle.request, done, &status);
    *request = handle.bits;
    return code != MPI_SUCCESS || !*done || size == NULL ? code : paso_mpi_measure(&status, size);
}

static inline int paso_mpi_withdraw(uint64_t *request, int *done, size_t *size) {
    if (paso_mpi_is_finalized()) {
        return PASO_MPI_FINALIZED;
    }
    paso_mpi_handle handle = {*request};
    MPI_Status status;
    MPI_Cancel(&handle.request);
    int code = MPI_Wait(&handle.request, &status);
    if (code != MPI_SUCCESS) {
        return code;
    }
    int cancelled = 0;
    code = MPI_Test_cancelled(&status, &cancelled);
    *done = !cancelled;
    return code != MPI_SUCCESS || cancelled ? code : paso_mpi_measure(&status, size);
}

static inline void paso_mpi_free(uint64_t group) {
    paso_mpi_handle ranks = {group};
    if (!paso_mpi_is_finalized()) {
        MPI_Comm_free(&ranks.comm);
    }
}

static inline void paso_mpi_explain(int code, char *text, size_t room) {
    char words[MPI_MAX_ERROR_STRING] = "MPI_Finalize has been called: close datasets before it";
    int length = 0;
    if (code != PASO_MPI_FINALIZED) {
        MPI_Error_string(code, words, &length);
    }
    snprintf(text, room, "%s", words);
}

static inline int paso_mpi_split(uint64_t group, int colour, int key, paso_ranks *part);

/* Fills ranks from a communicator that becomes theirs. */
static inline int paso_mpi_fill(paso_mpi_handle own, paso_ranks *ranks) {
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    MPI_Comm_rank(own.comm, &ranks->rank);
    MPI_Comm_size(own.comm, &ranks->size);
    ranks->any_thread = level == MPI_THREAD_MULTIPLE;
    ranks->group = own.bits;
    ranks->send = paso_mpi_send;
    ranks->receive = paso_mpi_receive;
    ranks->test = paso_mpi_test;
    ranks->withdraw = paso_mpi_withdraw;
    ranks->split = paso_mpi_split;
    ranks->release = paso_mpi_free;
    ranks->explain = paso_mpi_explain;
    return MPI_Comm_set_errhandler(own.comm, MPI_ERRORS_RETURN);
}

static inline int paso_mpi_split(uint64_t group, int colour, int key, paso_ranks *part) {
    if (paso_mpi_is_finalized()) {
        return PASO_MPI_FINALIZED;
    }
    paso_mpi_handle whole = {group};
    paso_mpi_handle own = {0};
    int code = MPI_Comm_split(whole.comm, colour, key, &own.comm);
    return code != MPI_SUCCESS ? code : paso_mpi_fill(own, part);
}

static inline const char *paso_mpi_ranks(MPI_Comm comm, paso_ranks *ranks) {
    if (ranks == NULL) {
        return "the pointer to the ranks is null";
    }
    memset(ranks, 0, sizeof *ranks);
    int initialized = 0;
    MPI_Initialized(&initialized);
    if (!initialized) {
        return "MPI_Init has not been called";
    }
    if (paso_mpi_is_finalized()) {
        return "MPI_Finalize has been called";
    }
    if (comm == MPI_COMM_NULL) {
        return "the communicator is MPI_COMM_NULL";
    }
    int joins_two_groups = 0;
    if (MPI_Comm_test_inter(comm, &joins_two_groups) != MPI_SUCCESS) {
        return "MPI does not know the communicator";
    }
    if (joins_two_groups) {
        return "the communicator is an intercommunicator";
    }
    paso_mpi_handle own = {0};
    if (MPI_Comm_dup(comm, &own.comm) != MPI_SUCCESS || paso_mpi_fill(own, ranks) != MPI_SUCCESS) {
        return "MPI cannot duplicate the communicator";
    }
    return NULL;
}

static inline void paso_mpi_release(paso_ranks *ranks) {
    if (ranks != NULL && ranks->release != NULL) {
        ranks->release(ranks->group);
        memset(ranks, 0, sizeof *ranks);
    }
}

#endif
