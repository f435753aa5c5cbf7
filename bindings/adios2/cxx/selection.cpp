#include <sstream>

#include "handles.h"

namespace adios2 {
namespace {

void checkSameAxes(const char *call, const Dims &start, const Dims &extents) {
    if (start.size() != extents.size()) {
        throw std::invalid_argument(std::string(call) + ": " + ToString(start) + " and " + ToString(extents) +
                                    " have different numbers of axes");
    }
}

void printBox(std::ostream &text, const Dims &start, const Dims &count) {
    const auto printList = [&text](const char *label, const Dims &list) {
        text << label << "={";
        for (size_t i = 0; i < list.size(); i++) {
            text << (i == 0 ? "" : ", ") << list[i];
        }
        text << "}";
    };
    printList(" start", start);
    printList(" count", count);
}

} // namespace

class Selection::Impl : public model::Selection {};

Selection::Selection() : m_Impl(std::make_shared<Impl>()) {}

const core::Selection &Selection::GetCoreSelection() const {
    const model::Selection &selection = *m_Impl;
    return reinterpret_cast<const core::Selection &>(selection);
}

Selection Selection::All() {
    return Selection();
}

Selection Selection::Block(size_t block) {
    return All().SetBlock(block);
}

Selection Selection::BoundingBox(const Dims &start, const Dims &count) {
    return All().SetBoundingBox(start, count);
}

Selection Selection::BoundingBox(const Box<Dims> &startAndCount) {
    return All().SetBoundingBox(startAndCount);
}

void Selection::Clear() {
    *m_Impl = Impl();
}

Selection &Selection::SetBoundingBox(const Dims &start, const Dims &count) {
    checkSameAxes("Selection::SetBoundingBox", start, count);
    m_Impl->hasBox = true;
    m_Impl->start = start;
    m_Impl->count = count;
    return *this;
}

Selection &Selection::SetBoundingBox(const Box<Dims> &startAndCount) {
    return SetBoundingBox(startAndCount.first, startAndCount.second);
}

Selection &Selection::SetBlock(size_t block) {
    m_Impl->hasBlock = true;
    m_Impl->block = block;
    return *this;
}

Selection Selection::WithBlock(size_t block) const {
    return Copy().SetBlock(block);
}

Selection &Selection::ClearBlock() {
    m_Impl->hasBlock = false;
    m_Impl->block = 0;
    return *this;
}

Selection &Selection::SetSteps(size_t first, size_t count) {
    m_Impl->firstStep = first;
    m_Impl->stepCount = count;
    return *this;
}

Selection &Selection::SetSteps(const Box<size_t> &firstAndCount) {
    return SetSteps(firstAndCount.first, firstAndCount.second);
}

Selection Selection::WithSteps(size_t first, size_t count) const {
    return Copy().SetSteps(first, count);
}

Selection Selection::WithSteps(const Box<size_t> &firstAndCount) const {
    return Copy().SetSteps(firstAndCount);
}

Selection &Selection::SetMemory(const Dims &start, const Dims &shape) {
    checkSameAxes("Selection::SetMemory", start, shape);
    m_Impl->memoryStart = start;
    m_Impl->memoryCount = shape;
    return *this;
}

Selection &Selection::SetMemory(const Box<Dims> &startAndShape) {
    return SetMemory(startAndShape.first, startAndShape.second);
}

Selection Selection::WithMemory(const Dims &start, const Dims &shape) const {
    return Copy().SetMemory(start, shape);
}

Selection Selection::WithMemory(const Box<Dims> &startAndShape) const {
    return Copy().SetMemory(startAndShape);
}

Selection &Selection::ClearMemory() {
    return SetMemory(Dims(), Dims());
}

Selection &Selection::SetAccuracy(const Accuracy &wanted) {
    m_Impl->accuracy = wanted;
    return *this;
}

Selection &Selection::SetAccuracy(double error, double norm, bool relative) {
    return SetAccuracy(Accuracy{error, norm, relative});
}

Selection Selection::WithAccuracy(const Accuracy &wanted) const {
    return Copy().SetAccuracy(wanted);
}

Selection Selection::WithAccuracy(double error, double norm, bool relative) const {
    return Copy().SetAccuracy(error, norm, relative);
}

Selection Selection::Copy() const {
    Selection copy;
    *copy.m_Impl = *m_Impl;
    return copy;
}

// The text is in ADIOS2's format, and leaves out what has its default.
std::string Selection::ToString() const {
    const model::Selection &selection = *m_Impl;
    std::ostringstream text;
    text << (selection.hasBox ? "BoundingBox" : "All");
    if (selection.hasBox) {
        printBox(text, selection.start, selection.count);
    }
    if (selection.hasBlock) {
        text << ", block " << selection.block;
    }
    if (selection.firstStep != 0 || selection.stepCount != 1) {
        text << ", steps=[" << selection.firstStep << ", " << selection.stepCount << "]";
    }
    if (!selection.memoryCount.empty()) {
        text << ", memory";
        printBox(text, selection.memoryStart, selection.memoryCount);
    }
    const auto [error, norm, relative] = selection.accuracy;
    if (error != 0 || norm != 0) {
        text << ", accuracy={" << error << ", " << norm << (relative ? ", relative}" : ", absolute}");
    }
    return "Selection(" + text.str() + ")";
}

} // namespace adios2
