/*
 * Go's code assumes that arithmetic rounds to nearest, keeps subnormal numbers and never traps.
 * The caller may have other settings, and gets them back, along with the flags that it had raised.
 */
#ifndef PASO_FLOATING_H
#define PASO_FLOATING_H

#ifdef __x86_64__

/* Go uses SSE alone. <fenv.h> would also save the x87 unit, which takes longer than a call into Go. */
#include <xmmintrin.h>

typedef unsigned floating_state;

enum { SSE_RAISED_FLAGS = 0x3f, SSE_DEFAULTS = 0x1f80 };

static inline void use_default_floating(floating_state *saved) {
    *saved = _mm_getcsr();
    if ((*saved & ~SSE_RAISED_FLAGS) != SSE_DEFAULTS) {
        _mm_setcsr(SSE_DEFAULTS);
    }
}

static inline void restore_floating(const floating_state *saved) {
    if (_mm_getcsr() != *saved) {
        _mm_setcsr(*saved);
    }
}

#else

#include <fenv.h>

typedef fenv_t floating_state;

static inline void use_default_floating(floating_state *saved) {
    fegetenv(saved);
    fesetenv(FE_DFL_ENV);
}

static inline void restore_floating(const floating_state *saved) {
    fesetenv(saved);
}

#endif

#endif
