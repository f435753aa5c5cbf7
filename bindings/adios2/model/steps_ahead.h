#pragma once

#include "library.h"

namespace paso::model {

// Serves a program that asks one thing of variable after variable, in step after step of a file in random access.
// A call into libpaso costs several times what a step in it does, so this asks for the steps that will come.
//
// It goes no further than the walk of the variable before, and waits until there are so many variables that
// libpaso keeps their steps. So it fetches no metadata that the program has not needed yet.
class StepsAhead {
public:
    StepsAhead(paso_detail detail, paso_numbering numbering) : detail_(detail), numbering_(numbering) {}

    // Returns null if the caller is to ask libpaso, as it also does for any failure. The result lasts until the next call.
    const paso_step_info *find(paso_variable variable, size_t step);

private:
    void startWalk(paso_variable variable);
    void fetch(size_t step);
    const paso_step_info *fetched(size_t step) const noexcept;

    paso_detail detail_;
    paso_numbering numbering_;

    // The walks that have ended, and the steps of the last of those.
    size_t walks_ = 0;
    size_t lastWalkFirst_ = 0;
    size_t lastWalkEnd_ = 0;

    // The walk that goes on.
    paso_variable variable_ = 0;
    size_t first_ = 0;
    size_t end_ = 0;
    bool hasFailed_ = false;
    List<paso_step_info> steps_;
    size_t firstFetched_ = 0;
};

} // namespace paso::model
