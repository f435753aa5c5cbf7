// The blocks of a stored variable, and their statistics.

#include <stdexcept>

#include "errors.h"
#include "reader.h"
#include "stored_variable.h"

namespace paso::model {
namespace {

Bounds boundsOf(const paso_bounds &stored) {
    Bounds bounds;
    std::memcpy(bounds.min.bytes, stored.min, sizeof stored.min);
    std::memcpy(bounds.max.bytes, stored.max, sizeof stored.max);
    return bounds;
}

} // namespace

Bounds StoredVariable::minMax(size_t step) {
    checkNoStep(step, "MinMax");
    if (!hasOrder(type()) && !reader_.hasOldRules()) {
        throw std::logic_error("variable \"" + name() + "\": the type " + typeName(type()) + " has no min and max");
    }
    paso_selection selected = step == noStep ? reader_.selectShown() : datasetStep(step);
    if (step == noStep && !reader_.showsOneStep()) {
        selected = reader_.selectSteps(0, steps());
    }
    paso_bounds bounds = {};
    const paso_status status = paso_min_max(id(), &selected, &bounds);
    if (isAbsent(status)) {
        return emptyBounds(type());
    }
    check(status);
    return bounds.known ? boundsOf(bounds) : Bounds();
}

// ADIOS2's BP5 counts the steps that have the variable, and its BP4 those of the dataset.
std::vector<Block> StoredVariable::blocks(size_t step) {
    return listBlocks(reader_.hasOldRules() ? datasetStep(step) : reader_.selectSteps(step, 1), step);
}

std::map<size_t, std::vector<Block>> StoredVariable::blocksByStep() {
    std::map<size_t, std::vector<Block>> byStep;
    if (reader_.hasOldRules()) {
        for (const size_t step : datasetSteps()) {
            byStep[step] = blocks(step);
        }
        return byStep;
    }
    for (size_t step = 0, count = steps(); step < count; step++) {
        byStep[step] = blocks(step);
    }
    return byStep;
}

std::vector<std::vector<Block>> StoredVariable::allStepsBlocks() {
    std::vector<std::vector<Block>> lists;
    for (auto &entry : blocksByStep()) {
        lists.push_back(std::move(entry.second));
    }
    return lists;
}

std::vector<Block> StoredVariable::listBlocks(paso_selection selected, size_t step) {
    List<paso_block> stored;
    const paso_status status = paso_blocks(id(), &selected, &stored.items, &stored.count);
    if (isAbsent(status)) {
        return {};
    }
    check(status);

    const Bounds unknown = emptyBounds(type());
    std::vector<Block> blocks(stored.count);
    for (size_t number = 0; number < stored.count; number++) {
        const paso_block &from = stored.items[number];
        Block &block = blocks[number];
        if (shapeID_ == ShapeID::GlobalArray) {
            block.start.assign(from.start, from.start + from.axes);
        }
        block.count.assign(from.count, from.count + from.axes);
        block.bounds = from.bounds.known ? boundsOf(from.bounds) : unknown;
        block.writer = static_cast<int>(from.writer);
        block.id = number;
        block.step = step;
        block.isValue = isValue() || (holdsValues() && reader_.hasOldRules());
        block.isReversed = from.axes > 1 && reader_.reversesAxes();
        if (holdsValues()) {
            block.value = from.bounds.known ? block.bounds.min : valueOf(selected, number);
        }
    }
    return blocks;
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
