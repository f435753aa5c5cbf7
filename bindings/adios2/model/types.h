// ADIOS2's basic types, and single elements of any of them.
#pragma once

#include <cstring>
#include <memory>
#include <string>
#include <type_traits>

#include "adios2/common/ADIOSTypes.h"
#include "paso.h"

namespace paso::model {

using adios2::Accuracy;
using adios2::ArrayOrdering;
using adios2::DataType;
using adios2::Dims;
using adios2::MemorySpace;
using adios2::Mode;
using adios2::Params;
using adios2::ShapeID;
using adios2::StepMode;
using adios2::StepStatus;

// The ranks of a communicator, which the deleter frees. Null is this process alone.
using Ranks = std::shared_ptr<const paso_ranks>;

// In place of a step, it means the open or selected one. It equals adios2::EngineCurrentStep.
constexpr size_t noStep = static_cast<size_t>(-1);

// Returns ADIOS2's name of a type, such as "int32_t" or "double complex". That of None is empty.
inline const char *typeName(DataType type) noexcept {
    return adios2::detail::FactsOf(type).name;
}

// Returns the bytes of an element in memory. That is 0 for None and Struct.
size_t elementSize(DataType type) noexcept;

// Tells whether ADIOS2 keeps a minimum and a maximum of a type.
bool hasOrder(DataType type) noexcept;

// Returns the product of the extents, and throws if it is more than a size_t holds.
size_t cellCount(size_t axes, const size_t *extents, size_t factor);

inline size_t cellCount(const Dims &extents, size_t factor = 1) {
    return cellCount(extents.size(), extents.data(), factor);
}

// One element of any type but Struct.
struct Element {
    alignas(16) unsigned char bytes[16] = {};
    std::string text;

    void assign(DataType type, const void *element);

    template <class T>
    T as() const {
        if constexpr (std::is_same_v<T, std::string>) {
            return text;
        } else {
            T value;
            std::memcpy(static_cast<void *>(&value), bytes, sizeof value);
            return value;
        }
    }
};

struct Bounds {
    Element min;
    Element max;
};

// Returns the bounds of no cells, whose min is the greatest number of the type, and max the least.
Bounds emptyBounds(DataType type);

// What one Put wrote, as BlocksInfo reports it.
struct Block {
    Dims start; // It is empty in a local array and a global value.
    Dims count;
    Bounds bounds;
    Element value; // Only if isValue.
    int writer = 0;
    size_t id = 0;
    size_t step = 0;
    bool isValue = false;
    bool isReversed = false; // The writer had the other order of axes.
};

// Receives lists of blocks, one block at a time. Making a whole list of Block first would take half as long again.
class BlockSink {
public:
    // Announces the blocks of a step. An engine that has none to tell of need not call it.
    virtual void startStep(size_t step, size_t count) = 0;
    // It may move from the block.
    virtual void add(Block &block) = 0;

protected:
    ~BlockSink() = default;
};

} // namespace paso::model
