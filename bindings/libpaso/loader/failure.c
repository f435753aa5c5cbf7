/* Each thread's last failure. */
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "loader.h"

static _Thread_local const char *last_message = "";
static _Thread_local int last_error_number;

/* It holds the memory of the thread's last failure, and frees that when the thread ends. */
static pthread_key_t owner;

static void forget_failure(void *failure) {
    last_message = ""; /* Another library's destructor may yet ask. */
    free(failure);
}

__attribute__((constructor)) static void create_owner(void) {
    pthread_key_create(&owner, forget_failure);
}

paso_failure *new_failure(paso_status status, int error_number, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t room = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    paso_failure *failure = malloc(sizeof *failure + room);
    if (failure == NULL) {
        return NULL;
    }
    failure->status = status;
    failure->error_number = error_number;
    va_start(arguments, format);
    vsnprintf(failure->message, room, format, arguments);
    va_end(arguments);
    return failure;
}

paso_status keep_failure(paso_failure *failure) {
    if (failure == NULL) {
        last_message = "out of memory";
        last_error_number = ENOMEM;
        return PASO_FAILED;
    }
    free(pthread_getspecific(owner));
    pthread_setspecific(owner, failure);
    last_message = failure->message;
    last_error_number = failure->error_number;
    return failure->status;
}

paso_status keep_message(paso_status status, const char *message) {
    last_message = message;
    last_error_number = 0;
    return status;
}

const char *paso_error(void) {
    return last_message;
}

int paso_error_number(void) {
    return last_error_number;
}
