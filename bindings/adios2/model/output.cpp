#include "output.h"

#include <algorithm>
#include <utility>

#include "errors.h"
#include "library.h"

namespace paso::model {
namespace {

using adios2::JoinedDim;
using adios2::ToString;

paso_kind kindToPaso(ShapeID kind) {
    switch (kind) {
    case ShapeID::GlobalValue:
        return PASO_GLOBAL_VALUE;
    case ShapeID::LocalValue:
        return PASO_LOCAL_VALUE;
    case ShapeID::LocalArray:
        return PASO_LOCAL_ARRAY;
    case ShapeID::JoinedArray:
        return PASO_JOINED_ARRAY;
    default:
        return PASO_GLOBAL_ARRAY;
    }
}

size_t joinedAxis(const Dims &shape) {
    return static_cast<size_t>(std::find(shape.begin(), shape.end(), JoinedDim) - shape.begin());
}

// Tells whether a box lies within extents. All have the same axes.
bool liesWithin(const Dims &start, const Dims &count, const Dims &extents) {
    for (size_t axis = 0; axis < extents.size(); axis++) {
        if (start[axis] > extents[axis] || count[axis] > extents[axis] - start[axis]) {
            return false;
        }
    }
    return true;
}

// Tells whether a shape that holds a box with cells could be stored.
bool endsWithinLimit(const Dims &start, const Dims &count) {
    std::int64_t cells = 1;
    for (size_t axis = 0; axis < count.size(); axis++) {
        std::int64_t end = 0;
        if (__builtin_add_overflow(start[axis], count[axis], &end) || __builtin_mul_overflow(cells, end, &cells)) {
            return false;
        }
    }
    return true;
}

bool shrinks(const Dims &from, const Dims &to) {
    return !std::equal(from.begin(), from.end(), to.begin(), std::less_equal<>());
}

} // namespace

Output::Output(paso_dataset dataset, Variable &variable)
    : dataset_(dataset), name_(variable.name()), type_(variable.type()), kind_(variable.shapeID()),
      axes_(variable.isValue() ? 0 : variable.selection().count.size()), elementSize_(variable.elementSize()) {
    if (axes_ > PASO_MAX_AXES) {
        refuse(name_, "it has more than " + std::to_string(PASO_MAX_AXES) + " axes");
    }
    if (variable.writeLayout() != nullptr) {
        layout_ = variable.writeLayout()->shared_from_this();
    }
    checkBox(variable.knownShape(), variable.selection());
    define(variable, variable.selection().count);
}

void Output::define(const Variable &variable, const Dims &count) {
    paso_variable_info info = {};
    info.name = name_.c_str();
    info.type = toPaso(type_);
    info.kind = kindToPaso(kind_);
    info.axes = axes_;
    const Dims &extents = kind_ == ShapeID::GlobalArray ? variable.knownShape() : count;
    std::copy_n(extents.begin(), axes_, info.shape);
    if (kind_ == ShapeID::JoinedArray) {
        info.joined_axis = joinedAxis(variable.knownShape());
    }

    std::vector<paso_field> fields;
    paso_layout layout = {};
    if (layout_) {
        for (const StructDefinition::Field &field : layout_->fields()) {
            fields.push_back({field.name.c_str(), toPaso(field.type), field.offset, field.count});
        }
        layout = {layout_->name().c_str(), layout_->size(), fields.data(), fields.size()};
        info.layout = &layout;
    }
    check(paso_define(dataset_, &info, &id_));
    storedShape_ = variable.knownShape();
}

void Output::checkSameDefinition(Variable &variable) const {
    bool same = variable.type() == type_ && variable.shapeID() == kind_ && variable.elementSize() == elementSize_;
    if (same && layout_) {
        same = layout_->hasSameFields(*variable.writeLayout());
    }
    if (!same) {
        refuse(name_, "the dataset has that name already, with another type or kind of shape");
    }
}

void Output::admit(Variable &variable, size_t step) {
    if (axes_ == 0) {
        return;
    }
    const Selection &selection = variable.selection();
    const Dims &shape = variable.knownShape();
    checkBox(shape, selection);
    checkMemory(selection);
    if (kind_ == ShapeID::JoinedArray && shape != storedShape_) {
        if (step == step_ || joinedAxis(shape) != joinedAxis(storedShape_)) {
            refuse(name_, "a joined array keeps its joined axis, and within a step its other extents too");
        }
        check(paso_undefine(id_));
        define(variable, selection.count);
        if (isCompressed()) {
            compress(operatorType_.c_str(), operatorParameters_);
        }
    }
    if (kind_ == ShapeID::GlobalArray && shape != stepShape_) {
        if (step == step_ && shrinks(stepShape_, shape)) {
            refuse(name_, "its shape cannot shrink from " + ToString(stepShape_) + " to " + ToString(shape) +
                              " within a step");
        }
        stepShape_ = shape;
    }
    if (isCompressed() || !variable.operations().empty()) {
        applyOperator(variable);
    }
    finalShape_.clear();
    step_ = step;
}

void Output::checkBox(const Dims &shape, const Selection &selection) const {
    if (axes_ == 0) {
        return;
    }
    const Dims &count = selection.count;
    if (count.size() != axes_ || (kind_ != ShapeID::LocalArray && shape.size() != axes_)) {
        refuse(name_, "its blocks have " + std::to_string(axes_) + " axes, unlike the count " + ToString(count) +
                          " or the shape " + ToString(shape));
    }
    const bool isEmpty = cellCount(count, elementSize_) == 0;
    // A block may reach past the shape, as in ADIOS2, and libpaso warns of it.
    if (kind_ == ShapeID::GlobalArray && !isEmpty && !endsWithinLimit(selection.start, count)) {
        refuse(name_, "the block of start " + ToString(selection.start) + " and count " + ToString(count) +
                          " lies outside any possible shape");
    }
    if (kind_ == ShapeID::JoinedArray) {
        const auto fits = [](size_t extent, size_t cells) { return extent == JoinedDim || extent == cells; };
        if (joinedAxis(shape) == axes_ || !std::equal(shape.begin(), shape.end(), count.begin(), fits)) {
            refuse(name_, "the count " + ToString(count) + " differs from the shape on an axis that is not joined");
        }
    }
}

void Output::checkMemory(const Selection &selection) const {
    const Dims &memory = selection.memoryCount;
    if (memory.empty() || cellCount(selection.count) == 0) {
        return;
    }
    if (memory.size() != axes_ || !liesWithin(selection.memoryStart, selection.count, memory)) {
        refuse(name_, "a block of " + ToString(selection.count) + " at " + ToString(selection.memoryStart) +
                          " lies outside the memory of extents " + ToString(memory));
    }
    cellCount(memory, elementSize_);
}

// A name has an operator in all its steps or in none, because ADIOS2 would misread it.
// So one that is removed becomes "none", and one that comes late is passed over.
void Output::applyOperator(const Variable &variable) {
    static const Params noParameters;
    const Operator *first = variable.operations().empty() ? nullptr : variable.operations().front().get();
    const std::string_view type = first == nullptr || first->type() == "null" ? "none" : first->type().c_str();
    const Params &parameters = type == "none" ? noParameters : first->parameters();
    if (type == operatorType_ && parameters == operatorParameters_) {
        return;
    }
    if (step_ != noStep && !isCompressed()) {
        if (!std::exchange(hasWarnedOfOperator_, true)) {
            warn("variable \"" + name_ + "\" is not compressed, because its operator was added after its first Put");
        }
        return;
    }
    compress(type.data(), parameters);
    operatorType_ = type;
    operatorParameters_ = parameters;
}

void Output::compress(const char *type, const Params &parameters) {
    const std::vector<paso_parameter> list = toPaso(parameters);
    check(paso_compress(id_, type, list.data(), list.size()));
}

paso_status Output::describeBlock(const Selection &selection, paso_selection &block) {
    if (axes_ == 0) {
        return PASO_OK;
    }
    block.axes = axes_;
    block.count = selection.count.data();
    if (kind_ != ShapeID::GlobalArray) {
        return PASO_OK;
    }
    const Dims &shape = stepShape_;
    block.start = selection.start.data();
    if (!liesWithin(selection.start, selection.count, shape) && cellCount(selection.count) == 0) {
        // A rank with nothing to write often has a start past the end.
        emptyStart_.resize(axes_);
        emptyCount_.resize(axes_);
        for (size_t axis = 0; axis < axes_; axis++) {
            emptyStart_[axis] = std::min(selection.start[axis], shape[axis]);
            emptyCount_[axis] = std::min(selection.count[axis], shape[axis] - emptyStart_[axis]);
        }
        block.start = emptyStart_.data();
        block.count = emptyCount_.data();
    }
    if (shape == storedShape_) {
        return PASO_OK;
    }
    storedShape_ = shape;
    return paso_set_shape(id_, axes_, shape.data());
}

paso_status Output::put(const Selection &selection, MemorySpace space, const void *data, bool borrow) {
    paso_selection block = {};
    if (type_ == DataType::String) {
        // As in ADIOS2, the text ends at a NUL.
        const char *text = static_cast<const std::string *>(data)->c_str();
        block.memory = PASO_HOST_MEMORY;
        return paso_put(id_, &block, text, std::strlen(text));
    }
    if (const paso_status status = describeBlock(selection, block); status != PASO_OK) {
        return status;
    }
    block.memory = toPaso(space);
    block.deferred = borrow;
    size_t size = cellCount(selection.count, elementSize_);
    if (size > 0 && !selection.memoryCount.empty()) {
        block.memory_start = selection.memoryStart.data();
        block.memory_shape = selection.memoryCount.data();
        size = cellCount(selection.memoryCount, elementSize_);
    }
    return paso_put(id_, &block, data, size);
}

void *Output::span(const Selection &selection) {
    paso_selection block = {};
    check(describeBlock(selection, block));
    void *cells = nullptr;
    size_t size = 0;
    check(paso_span(id_, &block, &cells, &size));
    return cells;
}

bool Output::reshape(const Dims &shape, size_t step) {
    if (kind_ != ShapeID::GlobalArray || step != step_) {
        return false;
    }
    const bool isFirst = finalShape_.empty();
    finalShape_ = shape;
    return isFirst;
}

// A step has the shape of its last block, so one with no cells may have to carry it. A smaller shape would hide cells.
paso_status Output::storeFinalShape() {
    const Dims shape = std::exchange(finalShape_, {});
    if (shape.empty() || shape == stepShape_ || shrinks(stepShape_, shape)) {
        return PASO_OK;
    }
    stepShape_ = shape;
    if (waitingPuts > 0) {
        return PASO_OK;
    }
    Selection nothing;
    nothing.start.resize(axes_);
    nothing.count.resize(axes_);
    return put(nothing, MemorySpace::Host, nullptr, false);
}

} // namespace paso::model
