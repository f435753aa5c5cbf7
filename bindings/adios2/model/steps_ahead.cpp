#include "steps_ahead.h"

namespace paso::model {
namespace {

constexpr size_t walksBeforeFetching = 48;
constexpr size_t mostStepsAtOnce = 256;

} // namespace

const paso_step_info *StepsAhead::find(paso_variable variable, size_t step) {
    const bool goesOn = variable == variable_ && (step == end_ || step + 1 == end_);
    if (!goesOn) {
        startWalk(variable);
        first_ = step;
    }
    end_ = step + 1;

    const bool followsLastWalk = walks_ >= walksBeforeFetching && lastWalkFirst_ <= step && step < lastWalkEnd_;
    if (followsLastWalk && !hasFailed_ && fetched(step) == nullptr) {
        fetch(step);
    }
    return fetched(step);
}

void StepsAhead::startWalk(paso_variable variable) {
    // A single step is no walk, and a program that jumps about must not pay for steps that it leaves out.
    const bool wasWalk = end_ - first_ > 1;
    if (wasWalk && variable != variable_) {
        walks_++;
    }
    lastWalkFirst_ = first_;
    lastWalkEnd_ = wasWalk ? end_ : first_;
    variable_ = variable;
    hasFailed_ = false;
    steps_.clear();
}

void StepsAhead::fetch(size_t step) {
    paso_selection selected = datasetStep(step);
    selected.numbering = numbering_;
    selected.step_count = std::min(lastWalkEnd_ - step, mostStepsAtOnce);
    steps_.clear();
    firstFetched_ = step;
    hasFailed_ = paso_describe_steps(variable_, &selected, detail_, &steps_.items, &steps_.count) != PASO_OK;
}

const paso_step_info *StepsAhead::fetched(size_t step) const noexcept {
    const bool isThere = step >= firstFetched_ && step - firstFetched_ < steps_.count;
    return isThere ? &steps_.items[step - firstFetched_] : nullptr;
}

} // namespace paso::model
