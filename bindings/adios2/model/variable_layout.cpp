// Arrays whose order of axes is not their IO's. A Variable keeps its lists in the IO's order.

#include <algorithm>
#include <atomic>

#include "errors.h"
#include "variable.h"

namespace paso::model {

bool Variable::reverses(ArrayOrdering layout) const noexcept {
    return layout == (ioIsColumnMajor_ ? ArrayOrdering::RowMajor : ArrayOrdering::ColumnMajor);
}

void Variable::toIOOrder(Dims &axes) const noexcept {
    if (reverses(layout_)) {
        std::reverse(axes.begin(), axes.end());
    }
}

void Variable::setArrayLayout(ArrayOrdering layout) {
    if (layout == layout_) {
        return;
    }
    if (layout_ != ArrayOrdering::Auto) {
        refuse(name_, "its array layout has been set, and cannot change");
    }
    refresh();
    layout_ = layout;

    // A reader's shape, and its first selection of all of that, came from the dataset and not from the program.
    const bool isStored = origin_ != nullptr;
    if (!isStored || selection_.count != shape_) {
        toIOOrder(selection_.start);
        toIOOrder(selection_.count);
    }
    if (!isStored) {
        toIOOrder(shape_);
    }
    toIOOrder(selection_.memoryStart);
    toIOOrder(selection_.memoryCount);
}

// ADIOS2 takes every array on a GPU to be column-major, which scrambles a C array that is written in several blocks.
// Here the memory space leaves the order alone. A program that counts on ADIOS2's rule is told, once.
void Variable::setMemorySpace(MemorySpace space) {
    static std::atomic<bool> hasWarned{false};
    const bool hasSeveralAxes = shape_.size() > 1 || selection_.count.size() > 1;
    const bool orderIsInDoubt = hasSeveralAxes && layout_ == ArrayOrdering::Auto && !ioIsColumnMajor_;
    if (space == MemorySpace::GPU && orderIsInDoubt && !hasWarned.exchange(true)) {
        warn("variable \"" + name_ + "\": an array on a GPU is taken to be row-major, where ADIOS2 takes it to be " +
             "column-major; SetArrayLayout says which it is");
    }
    memorySpace_ = space;
}

Dims Variable::shapeFor(ArrayOrdering layout, size_t step) {
    Dims extents = shape(step);
    if (reverses(layout)) {
        std::reverse(extents.begin(), extents.end());
    }
    return extents;
}

// Programs ask this in order to make a view, and a view on a GPU is column-major.
Dims Variable::shapeFor(MemorySpace space, size_t step) {
    if (space == MemorySpace::Detect) {
        refuse(name_, "Shape needs MemorySpace::Host or MemorySpace::GPU, not Detect");
    }
    return shapeFor(space == MemorySpace::GPU ? ArrayOrdering::ColumnMajor : ArrayOrdering::Auto, step);
}

} // namespace paso::model
