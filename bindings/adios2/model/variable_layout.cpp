// Arrays whose order of axes is not their IO's. A Variable keeps its lists in the IO's order.

#include <algorithm>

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
    refresh();
    if (layout == layout_) {
        return;
    }
    if (layout_ != ArrayOrdering::Auto) {
        refuse(name_, "its array layout has been set, and cannot change");
    }
    layout_ = layout;
    if (!reverses(layout)) {
        return;
    }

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

// As in ADIOS2, an array on a GPU is column-major, and whatever comes first fixes the layout.
void Variable::takeLayoutOf(MemorySpace space) {
    if (layout_ == ArrayOrdering::Auto) {
        const bool isColumnMajor = space == MemorySpace::GPU || ioIsColumnMajor_;
        setArrayLayout(isColumnMajor ? ArrayOrdering::ColumnMajor : ArrayOrdering::RowMajor);
    }
}

void Variable::setMemorySpace(MemorySpace space) {
    refresh();
    takeLayoutOf(space);
    memorySpace_ = space;
}

void Variable::noteFirstMemory(const void *data) {
    if (hasNotedMemory_.exchange(true)) {
        return;
    }
    firstMemory_ = data;
    // Asking is a call into libpaso, which a reader would pay for each variable in each step.
    const bool hasSeveralAxes = shape_.size() > 1 || selection_.count.size() > 1 || shapeID_ == ShapeID::LocalArray;
    if (layout_ == ArrayOrdering::Auto && hasSeveralAxes && !ioIsColumnMajor_) {
        takeLayoutOf(reportedMemorySpace());
    }
}

// ADIOS2 takes managed memory for the host's.
MemorySpace Variable::reportedMemorySpace() const {
    if (memorySpace_ != MemorySpace::Detect || !hasNotedMemory_) {
        return memorySpace_;
    }
    int isOnDevice = 0;
    check(paso_is_only_on_device(firstMemory_, &isOnDevice));
    return isOnDevice ? MemorySpace::GPU : MemorySpace::Host;
}

ArrayOrdering Variable::arrayLayout() {
    refresh();
    if (hasNotedMemory_) {
        takeLayoutOf(reportedMemorySpace());
    }
    return layout_;
}

void Variable::forgetMemory() noexcept {
    memorySpace_ = MemorySpace::Detect;
    layout_ = ArrayOrdering::Auto;
    hasNotedMemory_ = false;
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
