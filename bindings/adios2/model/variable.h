#pragma once

#include <atomic>
#include <vector>

#include "handle.h"
#include "operator.h"
#include "selection.h"
#include "struct_definition.h"
#include "types.h"

namespace paso::model {

class Engine;
class Output;

// A variable that a program defines, with its selection. A reader's is a StoredVariable.
class Variable : public Handled {
public:
    static constexpr Kind kind = Kind::Variable;

    // Throws unless shape, start and count are one of ADIOS2's kinds. layout is null but for a Struct.
    Variable(std::string name, DataType type, StructDefinition *layout, const Dims &shape, const Dims &start,
             const Dims &count, bool constantDims);
    virtual ~Variable();

    const std::string &name() const noexcept { return name_; }
    DataType type() const noexcept { return type_; }
    size_t elementSize() const noexcept;
    // Returns the reader that has found it, or null if the program has defined it.
    const Engine *origin() const noexcept { return origin_; }
    ShapeID shapeID() const noexcept { return shapeID_; }
    bool isValue() const noexcept { return shapeID_ == ShapeID::GlobalValue || shapeID_ == ShapeID::LocalValue; }

    void setShape(const Dims &shape) { setShape(shape.size(), shape.data()); }
    void setShape(size_t axes, const size_t *shape);
    void setSelection(const Dims &start, const Dims &count);
    // Is setSelection for the C interface. start may be null, as for a local array.
    void setSelection(size_t axes, const size_t *start, const size_t *count);
    void setBlockSelection(size_t block);
    void setStepSelection(size_t first, size_t count);
    // Two empty lists clear it.
    void setMemorySelection(const Dims &start, const Dims &count);
    void setMemorySelection(size_t axes, const size_t *start, const size_t *count);
    // Also fixes the layout, if nothing has: column-major for a GPU, and else the IO's order.
    void setMemorySpace(MemorySpace space);
    // Takes the memory of a Put or a Get. The first fixes the layout as setMemorySpace does.
    void noteMemory(const void *data) {
        if (!hasNotedMemory_.load(std::memory_order_relaxed)) {
            noteFirstMemory(data);
        }
    }
    // If layout is not the IO's order, the axes that the program gives, earlier or later, are reversed.
    void setArrayLayout(ArrayOrdering layout);
    void setAccuracy(const Accuracy &accuracy) noexcept { selection_.accuracy = accuracy; }
    void storeStatsOnly(bool statsOnly);

    // Is shape with no copy, in the step that the variable was last looked at.
    const Dims &knownShape() const noexcept { return shape_; }
    virtual Dims shape(size_t step = noStep);
    // These give the shape in the order of the axes of such an array.
    Dims shapeFor(ArrayOrdering layout, size_t step);
    Dims shapeFor(MemorySpace space, size_t step);
    virtual Dims start() { return selection().start; }
    // Of a reader's variable with a block selection, these are the extents of that block.
    virtual Dims count();
    size_t blockID() { return selection().block; }
    const Selection &selection();
    // These count the elements that a Get stores.
    size_t selectionSize();
    virtual size_t selectionSize(const Selection &selection);
    virtual size_t steps();
    // Steps are counted from the first that has the variable.
    size_t stepsStart() const noexcept { return 0; }
    MemorySpace memorySpace() const noexcept { return memorySpace_; }
    // Is GetMemorySpace: what was set, or else where the first Put or Get had its memory.
    MemorySpace reportedMemorySpace() const;
    ArrayOrdering arrayLayout();
    // Returns the accuracy of what a Get gives.
    Accuracy accuracy() const noexcept;

    virtual Bounds minMax(size_t step = noStep);
    // Lists the blocks of each step that has the variable. It throws unless that is a reader's.
    virtual void allStepsBlocks(BlockSink &sink);
    // Returns its entry in AvailableVariables.
    Params describe();

    // Returns the operation's place in operations.
    size_t addOperation(const std::string &type, const Params &parameters);
    // The parameters that are given here override those of the operator.
    size_t addOperation(const Operator &defined, const Params &parameters);
    void setOperationParameter(size_t operation, const std::string &key, const std::string &value);
    void removeOperations() noexcept { operations_.clear(); }
    const std::vector<std::unique_ptr<Operator>> &operations() const noexcept { return operations_; }

    // Of a struct, the layout as it is stored and the one that a Get fills. Otherwise they are null.
    StructDefinition *writeLayout() const noexcept { return writeLayout_.get(); }
    StructDefinition *readLayout() const noexcept { return readLayout_.get(); }
    void setReadLayout(StructDefinition &layout);

protected:
    Variable(const Engine &origin, std::string name, DataType type, std::shared_ptr<StructDefinition> layout);

    // Brings a reader's variable up to the open step.
    virtual void refresh() {}
    // Makes its memory space and layout those of a new variable.
    void forgetMemory() noexcept;

    ShapeID shapeID_ = ShapeID::Unknown;
    Dims shape_;
    Selection selection_;

private:
    friend class IO;
    friend class Writer;

    void checkResizable(const char *call) const;
    void noteFirstMemory(const void *data);
    void takeLayoutOf(MemorySpace space);
    bool reverses(ArrayOrdering layout) const noexcept;
    // Turns a list from the program's order of axes into the IO's.
    void toIOOrder(Dims &axes) const noexcept;

    std::string name_;
    DataType type_;
    const Engine *origin_ = nullptr;
    bool constantDims_ = false;
    MemorySpace memorySpace_ = MemorySpace::Detect;
    ArrayOrdering layout_ = ArrayOrdering::Auto;
    bool ioIsColumnMajor_ = false;
    // Threads may get a reader's variable side by side.
    std::atomic<bool> hasNotedMemory_{false};
    const void *firstMemory_ = nullptr;
    std::vector<std::unique_ptr<Operator>> operations_;
    std::shared_ptr<StructDefinition> writeLayout_;
    std::shared_ptr<StructDefinition> readLayout_;

    // The writer of the latest Put and its record of this name, which spare the next Put a search.
    Handle lastWriter_ = nullptr;
    Output *output_ = nullptr;
};

} // namespace paso::model
