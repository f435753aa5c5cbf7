// The blocks of a stored variable, and their statistics.

#include <stdexcept>

#include "errors.h"
#include "reader.h"
#include "stored_variable.h"

namespace paso::model {
namespace {

void copyBounds(const paso_bounds &stored, Bounds &bounds) {
    std::memcpy(bounds.min.bytes, stored.min, sizeof stored.min);
    std::memcpy(bounds.max.bytes, stored.max, sizeof stored.max);
}

} // namespace

Bounds StoredVariable::minMax(size_t step) {
    checkNoStep(step, "MinMax");
    if (!hasOrder(type()) && !reader_.hasOldRules()) {
        throw std::logic_error("variable \"" + name() + "\": the type " + typeName(type()) + " has no min and max");
    }
    paso_bounds bounds = {};
    if (!findBounds(step, bounds)) {
        paso_selection selected = step == noStep ? reader_.selectShown() : datasetStep(step);
        if (step == noStep && !reader_.showsOneStep()) {
            selected = reader_.selectSteps(0, steps());
        }
        const paso_status status = paso_min_max(id(), &selected, &bounds);
        if (isAbsent(status)) {
            return emptyBounds(type());
        }
        check(status);
        keepBounds(step, bounds);
    }
    Bounds result;
    if (bounds.known) {
        copyBounds(bounds, result);
    }
    return result;
}

// Gives the bounds if libpaso has told them before.
bool StoredVariable::findBounds(size_t step, paso_bounds &bounds) {
    const std::lock_guard lock(reader_.mutex());
    if (reader_.isSettled() && boundsEpoch_ == reader_.epoch() && boundsStep_ == step) {
        bounds = bounds_;
        return true;
    }
    const paso_step_info *known = step == noStep ? nullptr : reader_.stepAhead(id(), step, PASO_WITH_BOUNDS);
    if (known != nullptr) {
        bounds = known->bounds;
    }
    return known != nullptr;
}

void StoredVariable::keepBounds(size_t step, const paso_bounds &bounds) {
    const std::lock_guard lock(reader_.mutex());
    bounds_ = bounds;
    boundsStep_ = step;
    boundsEpoch_ = reader_.isSettled() ? reader_.epoch() : noStep;
}

// ADIOS2's BP5 counts the steps that have the variable, and its BP4 those of the dataset.
paso_selection StoredVariable::selectListed(size_t step) const {
    return reader_.hasOldRules() ? datasetStep(step) : reader_.selectSteps(step, 1);
}

void StoredVariable::blocks(size_t step, BlockSink &sink) {
    {
        const std::lock_guard lock(reader_.mutex());
        if (const paso_step_info *known = reader_.stepAhead(id(), step, PASO_WITH_BLOCKS)) {
            giveBlocks(step, known->blocks, known->block_count, sink);
            return;
        }
    }
    const paso_selection selected = selectListed(step);
    List<paso_block> stored;
    const paso_status status = paso_blocks(id(), &selected, &stored.items, &stored.count);
    if (!isAbsent(status)) {
        check(status);
    }
    giveBlocks(step, stored.items, stored.count, sink);
}

void StoredVariable::allStepsBlocks(BlockSink &sink) {
    if (reader_.hasOldRules()) {
        for (const size_t step : datasetSteps()) {
            blocks(step, sink);
        }
        return;
    }
    if (reader_.showsOneStep()) {
        blocks(0, sink);
        return;
    }
    for (size_t step = 0, count = steps(); step < count;) {
        const paso_selection rest = reader_.selectSteps(step, count - step);
        List<paso_step_info> some;
        check(paso_describe_steps(id(), &rest, PASO_WITH_BLOCKS, &some.items, &some.count));
        for (const paso_step_info &info : some) {
            giveBlocks(step, info.blocks, info.block_count, sink);
            step++;
        }
    }
}

void StoredVariable::giveBlocks(size_t step, const paso_block *stored, size_t count, BlockSink &sink) {
    sink.startStep(step, count);
    Block block;
    block.step = step;
    block.isValue = isValue() || (holdsValues() && reader_.hasOldRules());
    for (size_t number = 0; number < count; number++) {
        const paso_block &from = stored[number];
        if (shapeID_ == ShapeID::GlobalArray) {
            block.start.assign(from.start, from.start + from.axes);
        }
        block.count.assign(from.count, from.count + from.axes);
        if (from.bounds.known) {
            copyBounds(from.bounds, block.bounds);
        } else {
            block.bounds = emptyBounds(type());
        }
        block.writer = static_cast<int>(from.writer);
        block.id = number;
        block.isReversed = from.axes > 1 && reader_.reversesAxes();
        if (holdsValues()) {
            block.value = from.bounds.known ? block.bounds.min : valueOf(selectListed(step), number);
        }
        sink.add(block);
    }
}

Element StoredVariable::valueOf(paso_selection selected, size_t block) {
    selected.by_block = true;
    selected.block = block;
    selected.memory = PASO_HOST_MEMORY;
    Element value;
    if (type() == DataType::String) {
        List<const char *> texts;
        check(paso_get_strings(id(), &selected, &texts.items, &texts.count));
        value.text = texts.count > 0 ? texts.items[0] : "";
    } else if (type() != DataType::Struct) {
        check(paso_get(id(), &selected, value.bytes, elementSize()));
    }
    return value;
}

} // namespace paso::model
