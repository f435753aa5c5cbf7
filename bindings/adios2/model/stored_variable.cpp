#include "stored_variable.h"

#include "errors.h"
#include "reader.h"

namespace paso::model {
namespace {

std::shared_ptr<StructDefinition> layoutOf(const paso_variable_info &info) {
    if (info.layout == nullptr) {
        return nullptr;
    }
    auto layout = std::make_shared<StructDefinition>(info.layout->name, info.layout->size);
    for (size_t i = 0; i < info.layout->field_count; i++) {
        const paso_field &field = info.layout->fields[i];
        layout->addField(field.name, field.offset, fromPaso(field.type), field.count);
    }
    layout->freeze();
    return layout;
}

// A reader sees local values and joined arrays as global arrays.
ShapeID shapeIDOf(paso_kind kind) {
    if (kind == PASO_GLOBAL_VALUE) {
        return ShapeID::GlobalValue;
    }
    return kind == PASO_LOCAL_ARRAY ? ShapeID::LocalArray : ShapeID::GlobalArray;
}

} // namespace

StoredVariable::StoredVariable(Reader &reader, const paso_variable_info &info)
    : Variable(reader, info.name, fromPaso(info.type), layoutOf(info)), reader_(reader), kind_(info.kind) {
    shapeID_ = shapeIDOf(info.kind);
}

bool StoredVariable::isCurrent() const noexcept {
    return epoch_ == reader_.epoch();
}

bool StoredVariable::hasTypeOf(const paso_variable_info &info) const noexcept {
    const bool sameSize = info.layout == nullptr || info.layout->size == elementSize();
    return fromPaso(info.type) == type() && info.kind == kind_ && sameSize;
}

void StoredVariable::update(const paso_variable_info &info, paso_variable id, bool keepSelection) {
    keepSelection = keepSelection && epoch_ != noStep;
    if (id != 0 && id != id_) {
        id_ = id;
    }
    isPresent_ = true;
    stepCount_ = 0;
    blocksStep_ = noStep;
    shape_.assign(info.shape, info.shape + (shapeID_ == ShapeID::GlobalArray ? info.axes : 0));

    selection_.firstStep = 0;
    selection_.stepCount = 1;
    if (!keepSelection) {
        selection_.hasBlock = false;
        selection_.block = 0;
        selection_.memoryStart.clear();
        selection_.memoryCount.clear();
        selection_.hasBox = shapeID_ == ShapeID::GlobalArray;
        selection_.start.assign(shape_.size(), 0);
        selection_.count = shape_;
        forgetMemory();
    }
    epoch_.store(reader_.epoch(), std::memory_order_release);
}

void StoredVariable::takeSummary(const paso_summary &summary) {
    if (!reader_.showsOneStep()) {
        stepCount_ = summary.step_count;
    }
    keepBounds(noStep, summary.bounds);
}

// The program has kept its handle from an earlier step, and so its selection stays too.
void StoredVariable::refresh() {
    if (isCurrent()) {
        return;
    }
    const std::lock_guard lock(reader_.mutex());
    if (isCurrent()) {
        return; // Another thread was quicker.
    }
    const paso_selection first = reader_.selectSteps(0, 1);
    paso_variable_info info;
    const paso_status status = paso_describe(id(), &first, &info);
    if (status == PASO_NOT_FOUND) {
        isPresent_ = false;
        blocksStep_ = noStep;
        epoch_ = reader_.epoch();
        return;
    }
    check(status);
    if (!hasTypeOf(info)) {
        refuse(name(),
               "it has another type or kind in step " + std::to_string(reader_.currentStep()) + "; inquire it again");
    }
    update(info, 0, true);
}

paso_variable StoredVariable::id() {
    if (id_ == 0) {
        paso_variable found = 0;
        check(paso_inquire(reader_.dataset(), name().c_str(), &found));
        id_ = found;
    }
    return id_;
}

void StoredVariable::checkNoStep(size_t step, const char *call) const {
    if (step != noStep && reader_.showsOneStep()) {
        refuse(name(), std::string(call) + " takes a step only in Mode::ReadRandomAccess");
    }
}

Dims StoredVariable::shape(size_t step) {
    refresh();
    checkNoStep(step, "Shape");
    if (reader_.showsOneStep() || shapeID_ != ShapeID::GlobalArray || (step == noStep && selection_.firstStep == 0)) {
        return shape_;
    }
    const size_t ownStep = step == noStep ? selection_.firstStep : step;
    {
        const std::lock_guard lock(reader_.mutex());
        if (const paso_step_info *known = reader_.stepAhead(id(), ownStep, PASO_SHAPE_ONLY)) {
            return Dims(known->shape, known->shape + known->axes);
        }
    }
    paso_selection selected = reader_.selectSteps(ownStep, 1);
    if (step != noStep && reader_.hasOldRules()) {
        selected = datasetStep(step);
    }
    paso_variable_info info;
    const paso_status status = paso_describe(id(), &selected, &info);
    // A step selection that is out of range is for Get to refuse.
    if (isAbsent(status) && (step == noStep || reader_.hasOldRules())) {
        return shape_;
    }
    check(status);
    return Dims(info.shape, info.shape + info.axes);
}

bool StoredVariable::selectsBlock(const Selection &selection) const noexcept {
    if (shapeID_ == ShapeID::GlobalValue) {
        return selection.hasBlock && reader_.hasOldRules();
    }
    return shapeID_ == ShapeID::LocalArray || (selection.hasBlock && !selection.hasBox);
}

const paso_block &StoredVariable::block(size_t step, size_t number) {
    if (reader_.showsOneStep()) {
        step = 0;
    }
    if (blocksStep_ != step || step == noStep) {
        blocks_.clear();
        blocksStep_ = noStep;
        const paso_selection selected = reader_.selectSteps(step, 1);
        check(paso_blocks(id(), &selected, &blocks_.items, &blocks_.count));
        blocksStep_ = step;
    }
    if (number >= blocks_.count) {
        refuse(name(), "it has " + std::to_string(blocks_.count) +
                           " blocks in the selected step, so there is no block " + std::to_string(number));
    }
    return blocks_.items[number];
}

// ADIOS2's BP4 gives the start of a selected block, and its FileStream is BP4. Its BP5 keeps the last box's start.
Dims StoredVariable::start() {
    refresh();
    const bool followsBlock = reader_.hasOldRules() || reader_.isFileStream();
    if (!followsBlock || shapeID_ != ShapeID::GlobalArray || !selectsBlock(selection_)) {
        return selection_.start;
    }
    const std::lock_guard lock(reader_.mutex());
    const paso_block &selected = block(selection_.firstStep, selection_.block);
    return Dims(selected.start, selected.start + selected.axes);
}

Dims StoredVariable::count() {
    refresh();
    if (selection_.hasBox || isValue() || !selectsBlock(selection_)) {
        return selection_.count;
    }
    const std::lock_guard lock(reader_.mutex());
    const paso_block &selected = block(selection_.firstStep, selection_.block);
    return Dims(selected.count, selected.count + selected.axes);
}

size_t StoredVariable::selectionSize(const Selection &selection) {
    refresh();
    if (isValue()) {
        return selection.stepCount;
    }
    if (selection.hasBox) {
        return cellCount(selection.count, selection.stepCount);
    }
    if (!selectsBlock(selection)) {
        return cellCount(reader_.showsOneStep() ? shape_ : shapeInOwnStep(selection.firstStep), selection.stepCount);
    }
    const std::lock_guard lock(reader_.mutex());
    const paso_block &selected = block(selection.firstStep, selection.hasBlock ? selection.block : 0);
    return cellCount(selected.axes, selected.count, selection.stepCount);
}

Dims StoredVariable::shapeInOwnStep(size_t step) {
    const paso_selection selected = reader_.selectSteps(step, 1);
    paso_variable_info info;
    check(paso_describe(id(), &selected, &info));
    return Dims(info.shape, info.shape + info.axes);
}

std::vector<size_t> StoredVariable::datasetSteps() {
    List<size_t> steps;
    check(paso_steps(id(), &steps.items, &steps.count));
    return {steps.begin(), steps.end()};
}

std::vector<size_t> StoredVariable::absoluteSteps() {
    return reader_.showsOneStep() && !reader_.hasOldRules() ? std::vector<size_t>() : datasetSteps();
}

size_t StoredVariable::steps() {
    if (reader_.showsOneStep() && !reader_.hasOldRules()) {
        return 1;
    }
    refresh();
    const std::lock_guard lock(reader_.mutex());
    if (stepCount_ == 0) {
        stepCount_ = datasetSteps().size();
    }
    return stepCount_;
}

} // namespace paso::model
