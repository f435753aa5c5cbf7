#pragma once

#include "Operator.h"
#include "Span.h"

namespace adios2 {

// A named value or array, with the selection that its next Put or Get uses.
template <class T>
class Variable {
    using IOType = typename TypeInfo<T>::IOType;

public:
    using Span = detail::Span<T>;

    // What one Put wrote. Programs have the order of the fields compiled in.
    struct Info {
        Dims Start;
        Dims Count;
        IOType Min = IOType();
        IOType Max = IOType();
        IOType Value = IOType(); // if IsValue
        int WriterID = 0;
        size_t BlockID = 0;
        size_t Step = 0;
        bool IsReverseDims = false; // the writer had the other axis order
        bool IsValue = false;

        // The writer's own memory, after a Get of this block from the Inline engine; else null.
        const T *Data() const;

    private:
        friend struct detail::Handles;
        const void *m_Loan = nullptr;
    };

    Variable() = default;
    explicit operator bool() const noexcept;

    // What it is.

    std::string Name() const;
    std::string Type() const;
    size_t Sizeof() const;
    adios2::ShapeID ShapeID() const;

    Dims Shape(size_t step = EngineCurrentStep) const;
    // The shape as an array with that layout, or with the usual layout of that memory, must have it.
    Dims Shape(ArrayOrdering layout, size_t step = EngineCurrentStep) const;
    Dims Shape(MemorySpace space, size_t step = EngineCurrentStep) const;
    void SetShape(const Dims &shape);

    // What the next Put or Get covers.

    void SetSelection(const Box<Dims> &startAndCount);
    Dims Start() const;
    Dims Count() const;

    void SetBlockSelection(size_t block);
    size_t BlockID() const;

    // For Mode::ReadRandomAccess. Only the steps that have this variable are counted.
    void SetStepSelection(const Box<size_t> &firstAndCount);

    // The number of elements that a Get delivers.
    size_t SelectionSize() const;
    size_t SelectionSize(const Selection &selection) const;

    void SetAccuracy(const Accuracy &wanted);
    Accuracy GetAccuracy();

    // The program's memory.

    // Where the selection starts in the program's array, and that array's shape. With no argument the array is dense.
    void SetMemorySelection(const Box<Dims> &startAndShape = Box<Dims>());

    // By default each Put and Get finds out whether its pointer is on a GPU.
    void SetMemorySpace(MemorySpace space);
    MemorySpace GetMemorySpace();

    // For an array whose layout is not the IO's order. It is stored with its axes reversed, and no cell moves.
    void SetArrayLayout(ArrayOrdering layout);
    ArrayOrdering GetArrayLayout();

    // How it is stored. AddOperation returns the new operation's index.

    size_t AddOperation(const std::string &type, const Params &parameters = Params());
    size_t AddOperation(Operator op, const Params &parameters = Params());
    std::vector<Operator> Operations() const;
    void RemoveOperations();
    void StoreStatsOnly(bool statsOnly);

    // What a reader's metadata says of it.

    size_t Steps() const;
    size_t StepsStart() const;

    T Min(size_t step = DefaultSizeT) const;
    T Max(size_t step = DefaultSizeT) const;
    std::pair<T, T> MinMax(size_t step = DefaultSizeT) const;

    std::vector<std::vector<Info>> AllStepsBlocksInfo();
    std::map<size_t, std::vector<Info>> AllStepsBlocksInfoMap() const;

private:
    friend struct detail::Handles;

    // ADIOS2's library exports these names, so this one does too.
    friend class Engine;
    std::vector<Info> ToBlocksInfoMin(const MinVarInfo *step) const;
    std::vector<std::vector<Info>> DoAllStepsBlocksInfo();
    std::map<size_t, std::vector<Info>> DoAllStepsBlocksInfoMap() const;

    core::VariableBase *m_Variable = nullptr;
};

template <class T>
std::string ToString(const Variable<T> &variable);

} // namespace adios2
