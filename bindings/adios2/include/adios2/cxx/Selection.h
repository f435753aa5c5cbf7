#pragma once

#include "Forward.h"

namespace adios2 {

// What one Get reads, given as an argument in place of the variable's own selection. Copies share their state.
// The Set and Clear methods change this selection; the With methods return a new one.
class Selection {
public:
    static Selection All();
    static Selection Block(size_t block);
    static Selection BoundingBox(const Dims &start, const Dims &count);
    static Selection BoundingBox(const Box<Dims> &startAndCount);

    // There is no moving, so none is ever left without its state.
    Selection(const Selection &) = default;
    Selection &operator=(const Selection &) = default;

    // Makes it equal to All().
    void Clear();

    // A box of the array, or of the block if there is one.
    Selection &SetBoundingBox(const Dims &start, const Dims &count);
    Selection &SetBoundingBox(const Box<Dims> &startAndCount);

    Selection &SetBlock(size_t block);
    Selection WithBlock(size_t block) const;
    Selection &ClearBlock();

    Selection &SetSteps(size_t first, size_t count);
    Selection &SetSteps(const Box<size_t> &firstAndCount);
    Selection WithSteps(size_t first, size_t count) const;
    Selection WithSteps(const Box<size_t> &firstAndCount) const;

    // Where the box starts in the program's array, and that array's shape.
    Selection &SetMemory(const Dims &start, const Dims &shape);
    Selection &SetMemory(const Box<Dims> &startAndShape);
    Selection WithMemory(const Dims &start, const Dims &shape) const;
    Selection WithMemory(const Box<Dims> &startAndShape) const;
    Selection &ClearMemory();

    Selection &SetAccuracy(const Accuracy &wanted);
    Selection &SetAccuracy(double error, double norm = L2_norm, bool relative = false);
    Selection WithAccuracy(const Accuracy &wanted) const;
    Selection WithAccuracy(double error, double norm = L2_norm, bool relative = false) const;

    std::string ToString() const;

    // For the library's own use.
    const core::Selection &GetCoreSelection() const;

private:
    Selection();
    Selection Copy() const;

    class Impl;
    std::shared_ptr<Impl> m_Impl;
};

} // namespace adios2
