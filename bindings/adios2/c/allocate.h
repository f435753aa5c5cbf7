// Memory for results that the C program frees.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>

namespace capi {

struct Free {
    void operator()(void *memory) const noexcept { std::free(memory); }
};

template <class T>
using Allocated = std::unique_ptr<T[], Free>;

// Returns zeroed elements. It is never null, even for none, since null means failure to the program.
template <class T>
Allocated<T> allocate(size_t count) {
    void *memory = std::calloc(std::max<size_t>(count, 1), sizeof(T));
    if (memory == nullptr) {
        throw std::bad_alloc();
    }
    return Allocated<T>(static_cast<T *>(memory));
}

template <class T>
Allocated<T> allocateCopy(const T *elements, size_t count) {
    Allocated<T> copy = allocate<T>(count);
    std::copy_n(elements, count, copy.get());
    return copy;
}

} // namespace capi
