#pragma once

#include <vector>

#include "output.h"

namespace paso::model {

// The Puts that a writer holds back until PerformPuts or EndStep, in their order.
class WaitingPuts {
public:
    // Adds the variable's selected block, whose memory is not read yet.
    void add(Output &output, Variable &variable, const void *data);
    // Is add for a block that must be read now. It is on the host, and has no memory selection.
    void addCopy(Output &output, Variable &variable, const void *data);
    // Gives an output's Puts their places among its blocks, so that others can follow. That costs a copy of each.
    void reservePlaces(Output &output);

    // Passes libpaso all, and returns the first failure. borrow lends it the memory until the step ends.
    [[nodiscard]] paso_status perform(bool borrow);

private:
    struct Put {
        Output *output = nullptr;
        Selection selection;
        MemorySpace memorySpace = MemorySpace::Detect;
        const char *data = nullptr;
        size_t size = 0; // In bytes.
        std::vector<char> copy;
        bool hasPlace = false;
        char *place = nullptr;
    };

    // Only the first count_ are in use. The others keep their memory for later steps.
    std::vector<Put> puts_;
    size_t count_ = 0;
};

} // namespace paso::model
