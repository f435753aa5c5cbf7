// Conversions between the model's types and those of paso.h.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "paso.h"
#include "types.h"

namespace paso::model {

struct FreeResult {
    void operator()(const void *result) const noexcept { paso_free(const_cast<void *>(result)); }
};

// A result that libpaso has allocated.
template <class T>
using Allocated = std::unique_ptr<T, FreeResult>;

// A list that libpaso allocates. Pass it the addresses of items and count.
template <class T>
struct List {
    List() = default;
    List(const List &) = delete;
    List &operator=(const List &) = delete;
    ~List() { clear(); }

    void clear() noexcept {
        FreeResult()(items);
        items = nullptr;
        count = 0;
    }
    const T *begin() const noexcept { return items; }
    const T *end() const noexcept { return items + count; }

    T *items = nullptr;
    size_t count = 0;
};

// Both number their types alike.
static_assert(static_cast<int>(DataType::Int8) == PASO_INT8 && static_cast<int>(DataType::Struct) == PASO_STRUCT);

inline paso_type toPaso(DataType type) noexcept {
    return static_cast<paso_type>(type);
}

inline DataType fromPaso(paso_type type) noexcept {
    return static_cast<DataType>(type);
}

inline paso_memory toPaso(MemorySpace space) noexcept {
    switch (space) {
    case MemorySpace::Host:
        return PASO_HOST_MEMORY;
    case MemorySpace::GPU:
        return PASO_DEVICE_MEMORY;
    default:
        return PASO_DETECT_MEMORY;
    }
}

// Selects one step. All steps of the dataset count.
inline paso_selection datasetStep(size_t step) {
    paso_selection selection = {};
    selection.first_step = static_cast<std::int64_t>(std::min<size_t>(step, INT64_MAX));
    selection.step_count = 1;
    return selection;
}

// Tells whether a call has failed only because the selected step does not exist, or lacks the variable.
inline bool isAbsent(paso_status status) {
    return status == PASO_NOT_FOUND || status == PASO_OUT_OF_RANGE;
}

// The result points into parameters.
inline std::vector<paso_parameter> toPaso(const Params &parameters) {
    std::vector<paso_parameter> list;
    for (const auto &[name, value] : parameters) {
        list.push_back({name.c_str(), value.c_str()});
    }
    return list;
}

inline Params fromPaso(const paso_parameter *list, size_t count) {
    Params parameters;
    for (size_t i = 0; i < count; i++) {
        parameters[list[i].name] = list[i].value;
    }
    return parameters;
}

} // namespace paso::model
