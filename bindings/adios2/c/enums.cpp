#include "enums.h"

using namespace capi;

adios2::ArrayOrdering adios2_ToArrayOrdering(adios2_arrayordering order) {
    const model::ArrayOrdering *twin = findTwin(orderings, order);
    return twin == nullptr ? model::ArrayOrdering::Auto : *twin;
}

adios2::MemorySpace adios2_ToMemorySpace(adios2_memory_space space) {
    const model::MemorySpace *twin = findTwin(memorySpaces, space);
    return twin == nullptr ? model::MemorySpace::Detect : *twin;
}

adios2_memory_space adios2_FromMemorySpace(adios2::MemorySpace space) {
    return toC(memorySpaces, space, adios2_memory_space_detect);
}
