#include "shape_kind.h"

#include <algorithm>

#include "errors.h"

namespace paso::model {
namespace {

using adios2::JoinedDim;
using adios2::LocalValueDim;
using adios2::ToString;

size_t occurrences(const Dims &list, size_t mark) {
    return static_cast<size_t>(std::count(list.begin(), list.end(), mark));
}

void checkMarks(const std::string &name, const Dims &shape, const Dims &start, const Dims &count) {
    if (occurrences(shape, LocalValueDim) + occurrences(start, LocalValueDim) + occurrences(count, LocalValueDim) > 0) {
        refuse(name, "LocalValueDim must be the whole shape, with no start and no count");
    }
    if (occurrences(shape, JoinedDim) > 1 || occurrences(start, JoinedDim) + occurrences(count, JoinedDim) > 0) {
        refuse(name, "JoinedDim may stand only in the shape, and only once");
    }
}

void checkGlobalArray(const std::string &name, const Dims &shape, const Dims &start, const Dims &count) {
    if (start.empty() && count.empty()) {
        return;
    }
    bool fits = start.size() == shape.size() && count.size() == shape.size();
    // Their sum may be past the shape for now: programs define a variable with a selection that they never use.
    for (size_t axis = 0; fits && axis < shape.size(); axis++) {
        fits = start[axis] <= shape[axis] && count[axis] <= shape[axis];
    }
    if (!fits) {
        refuse(name, "start " + ToString(start) + " and count " + ToString(count) + " do not fit the shape " +
                         ToString(shape));
    }
}

} // namespace

ShapeID kindOfShape(const std::string &name, DataType type, const Dims &shape, const Dims &start, const Dims &count) {
    if (start.empty() && count.empty()) {
        if (shape.empty()) {
            return ShapeID::GlobalValue;
        }
        if (shape.size() == 1 && shape[0] == LocalValueDim) {
            return ShapeID::LocalValue;
        }
    }
    if (type == DataType::String) {
        refuse(name, "a string must be a global or a local value, not an array");
    }
    checkMarks(name, shape, start, count);
    if (shape.empty()) {
        if (!start.empty()) {
            refuse(name, "a local array has no shape, and so takes no start");
        }
        return ShapeID::LocalArray;
    }
    if (occurrences(shape, JoinedDim) == 1) {
        if (!isOrigin(start.size(), start.data())) {
            refuse(name, "the start of a joined array must be empty or all zeros");
        }
        return ShapeID::JoinedArray;
    }
    checkGlobalArray(name, shape, start, count);
    return ShapeID::GlobalArray;
}

bool isOrigin(size_t axes, const size_t *start) noexcept {
    return std::all_of(start, start + axes, [](size_t offset) { return offset == 0; });
}

} // namespace paso::model
