/*
 * A lock or a connection lasts until the last process closes it. A forked child that kept its
 * parent's would make a dead writer look alive. The engine marks those: see internal/system/forks.
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "loader.h"

enum { ENGINE_MARK = SIGSTKFLT };

void close_inherited_descriptors(void) {
    int error_number = errno;
    DIR *descriptors = opendir("/proc/self/fd");
    if (descriptors != NULL) {
        for (struct dirent *entry = readdir(descriptors); entry != NULL; entry = readdir(descriptors)) {
            int descriptor = atoi(entry->d_name);
            if (fcntl(descriptor, F_GETSIG) == ENGINE_MARK) {
                close(descriptor);
            }
        }
        closedir(descriptors);
    }
    errno = error_number;
}
