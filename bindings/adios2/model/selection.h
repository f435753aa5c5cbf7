#pragma once

#include "types.h"

namespace paso::model {

// Which cells a Put or a Get covers. With neither a box nor a block, that is all of them.
struct Selection {
    bool hasBox = false;
    Dims start;
    Dims count;

    // A box lies within the block of a local array. In a global array, it overrides the block.
    bool hasBlock = false;
    size_t block = 0;

    // Only the steps that have the variable count.
    size_t firstStep = 0;
    size_t stepCount = 1;

    // Unless they are empty, the program's array has these extents, and the cells begin at memoryStart.
    Dims memoryStart;
    Dims memoryCount;

    Accuracy accuracy = {0.0, 0.0, false};
};

} // namespace paso::model
