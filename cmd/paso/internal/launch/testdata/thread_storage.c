/* As a library, this needs as much storage for each thread as jemalloc does. */
__thread char storage[4096] __attribute__((tls_model("initial-exec")));

char *thread_storage(void) { return storage; }
