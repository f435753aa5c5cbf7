#include "variable.h"

#include "errors.h"
#include "io.h"
#include "shape_kind.h"
#include "text.h"
#include "writer.h"

namespace paso::model {

using adios2::ToString;

Variable::Variable(std::string name, DataType type, StructDefinition *layout, const Dims &shape, const Dims &start,
                   const Dims &count, bool constantDims)
    : Handled(kind), shape_(shape), name_(std::move(name)), type_(type), constantDims_(constantDims) {
    if (layout == nullptr && model::elementSize(type) == 0) {
        refuse(name_, "its type must be a number, a character or a string, or else it needs a struct definition");
    }
    shapeID_ = kindOfShape(name_, type, shape, start, count);
    if (constantDims && shapeID_ == ShapeID::GlobalArray && count.empty()) {
        refuse(name_, "with constant dimensions, it needs its start and count now");
    }
    selection_.hasBox = !count.empty();
    selection_.start = start;
    selection_.count = count;
    if (shapeID_ == ShapeID::LocalValue) {
        selection_.start = {0};
        selection_.count = {1};
    }
    if (layout != nullptr) {
        writeLayout_ = layout->shared_from_this();
    }
}

Variable::Variable(const Engine &origin, std::string name, DataType type, std::shared_ptr<StructDefinition> layout)
    : Handled(kind), name_(std::move(name)), type_(type), origin_(&origin),
      ioIsColumnMajor_(origin.io().isColumnMajor()), writeLayout_(std::move(layout)) {}

Variable::~Variable() = default;

size_t Variable::elementSize() const noexcept {
    return writeLayout_ ? writeLayout_->size() : model::elementSize(type_);
}

void Variable::checkResizable(const char *call) const {
    if (isValue()) {
        refuse(name_, std::string(call) + " is for arrays, and it is a single value");
    }
    if (constantDims_) {
        refuse(name_, std::string(call) + " cannot change it: it was defined with constant dimensions");
    }
}

void Variable::setShape(size_t axes, const size_t *shape) {
    refresh();
    checkResizable("SetShape");
    if (shapeID_ == ShapeID::LocalArray) {
        refuse(name_, "a local array has no shape to set");
    }
    if (axes != shape_.size()) {
        refuse(name_, "its shape has " + std::to_string(shape_.size()) + " axes, not " + std::to_string(axes));
    }
    shape_.assign(shape, shape + axes);
    toIOOrder(shape_);
    if (Engine *writer = find<Engine>(lastWriter_)) {
        static_cast<Writer *>(writer)->noteShape(*output_, shape_);
    }
}

void Variable::setSelection(const Dims &start, const Dims &count) {
    if (!start.empty() && start.size() != count.size()) {
        refuse(name_, "start " + ToString(start) + " and count " + ToString(count) + " differ in length");
    }
    setSelection(count.size(), start.empty() ? nullptr : start.data(), count.data());
}

void Variable::setSelection(size_t axes, const size_t *start, const size_t *count) {
    refresh();
    checkResizable("SetSelection");
    const size_t startAxes = start == nullptr ? 0 : axes;
    if (shapeID_ == ShapeID::GlobalArray && startAxes != shape_.size()) {
        refuse(name_, "start and count must each have the " + std::to_string(shape_.size()) + " axes of its shape");
    }
    if (shapeID_ == ShapeID::JoinedArray && !isOrigin(startAxes, start)) {
        refuse(name_, "the selection of a joined array takes no start");
    }
    selection_.hasBox = true;
    selection_.start.assign(start, start + startAxes);
    selection_.count.assign(count, count + axes);
    toIOOrder(selection_.start);
    toIOOrder(selection_.count);
}

void Variable::setBlockSelection(size_t block) {
    refresh();
    selection_.hasBox = false;
    selection_.hasBlock = true;
    selection_.block = block;
}

void Variable::setStepSelection(size_t first, size_t count) {
    refresh();
    if (count == 0) {
        refuse(name_, "a step selection must have at least one step");
    }
    selection_.firstStep = first;
    selection_.stepCount = count;
}

void Variable::setMemorySelection(const Dims &start, const Dims &count) {
    if (start.size() != count.size()) {
        refuse(name_, "memory start " + ToString(start) + " and count " + ToString(count) + " differ in length");
    }
    setMemorySelection(count.size(), start.data(), count.data());
}

void Variable::setMemorySelection(size_t axes, const size_t *start, const size_t *count) {
    refresh();
    if (axes > 0 && isValue()) {
        refuse(name_, "SetMemorySelection is for arrays, and it is a single value");
    }
    if (axes > 0 && selection_.hasBox) {
        bool holds = axes == selection_.count.size();
        for (size_t axis = 0; holds && axis < axes; axis++) {
            holds = count[reverses(layout_) ? axes - 1 - axis : axis] >= selection_.count[axis];
        }
        if (!holds) {
            refuse(name_, "memory of extents " + ToString(Dims(count, count + axes)) + " cannot hold a selection of " +
                              ToString(selection_.count));
        }
    }
    selection_.memoryStart.assign(start, start + axes);
    selection_.memoryCount.assign(count, count + axes);
    toIOOrder(selection_.memoryStart);
    toIOOrder(selection_.memoryCount);
}

void Variable::storeStatsOnly(bool statsOnly) {
    if (statsOnly) {
        throwUnsupported("StoreStatsOnly, which variable \"" + name_ + "\" asks for");
    }
}

Dims Variable::shape(size_t /*step*/) {
    return shape_;
}

Dims Variable::count() {
    return selection_.count;
}

const Selection &Variable::selection() {
    refresh();
    return selection_;
}

size_t Variable::selectionSize() {
    if (origin_ == nullptr) {
        return cellCount(selection_.count, selection_.stepCount);
    }
    return selectionSize(selection());
}

size_t Variable::selectionSize(const Selection &selection) {
    if (selection.hasBox) {
        return cellCount(selection.count, selection.stepCount);
    }
    const bool wholeShape = shapeID_ == ShapeID::GlobalArray && !selection.hasBlock;
    return cellCount(wholeShape ? shape_ : selection_.count, selection.stepCount);
}

size_t Variable::steps() {
    return 0;
}

Accuracy Variable::accuracy() const noexcept {
    return {0.0, selection_.accuracy.norm, selection_.accuracy.relative};
}

Bounds Variable::minMax(size_t /*step*/) {
    return {};
}

void Variable::allStepsBlocks(BlockSink & /*sink*/) {
    refuse(name_, "only a reader's variable has steps to list");
}

Params Variable::describe() {
    const Dims extents = shape();
    Params description = {
        {"AvailableStepsCount", std::to_string(steps())},
        {"Shape", formatList(DataType::UInt64, extents.data(), extents.size())},
        {"SingleValue", isValue() ? "true" : "false"},
        {"Type", typeName(type_)},
    };
    if (hasOrder(type_)) {
        const Bounds bounds = minMax();
        description["Min"] = formatValue(type_, bounds.min.bytes);
        description["Max"] = formatValue(type_, bounds.max.bytes);
    }
    return description;
}

size_t Variable::addOperation(const std::string &type, const Params &parameters) {
    operations_.push_back(std::make_unique<Operator>(lowerCase(type), parameters));
    return operations_.size() - 1;
}

size_t Variable::addOperation(const Operator &defined, const Params &parameters) {
    Params merged = parameters;
    merged.insert(defined.parameters().begin(), defined.parameters().end());
    return addOperation(defined.type(), merged);
}

void Variable::setOperationParameter(size_t operation, const std::string &key, const std::string &value) {
    if (operation >= operations_.size()) {
        refuse(name_, "it has " + std::to_string(operations_.size()) + " operations, so there is no operation " +
                          std::to_string(operation));
    }
    operations_[operation]->parameters()[key] = value;
}

void Variable::setReadLayout(StructDefinition &layout) {
    if (type_ != DataType::Struct) {
        refuse(name_, "it is no struct");
    }
    layout.freeze();
    readLayout_ = layout.shared_from_this();
}

} // namespace paso::model
