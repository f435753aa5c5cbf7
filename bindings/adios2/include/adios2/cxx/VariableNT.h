#pragma once

#include "Operator.h"
#include "StructDefinition.h"

namespace adios2 {

// A variable whose type is known only at run time, or is a struct. Methods that Variable<T> has too mean the same.
class VariableNT {
public:
    // A number of the variable's type.
    union T {
        int8_t Int8;
        int16_t Int16;
        int32_t Int32;
        int64_t Int64;
        uint8_t UInt8;
        uint16_t UInt16;
        uint32_t UInt32;
        uint64_t UInt64;
        float Float;
        double Double;
        cfloat Complex;
        cdouble DComplex;
    };

    // What one Put wrote. Programs have the order of the fields compiled in.
    struct Info {
        Dims Start;
        Dims Count;
        int WriterID = 0;
        size_t BlockID = 0;
        size_t Step = 0;
        bool IsReverseDims = false;
        bool IsValue = false;
    };

    VariableNT() = default;
    explicit operator bool() const noexcept;

    // What it is.

    std::string Name() const;
    std::string Type() const;
    size_t Sizeof() const;
    adios2::ShapeID ShapeID() const;
    Dims Shape(size_t step = EngineCurrentStep) const;
    void SetShape(const Dims &shape);

    // What the next Put or Get covers, and the program's memory.

    void SetSelection(const Box<Dims> &startAndCount);
    Dims Start() const;
    Dims Count() const;
    void SetBlockSelection(size_t block);
    size_t BlockID() const;
    void SetStepSelection(const Box<size_t> &firstAndCount);
    size_t SelectionSize() const;
    void SetMemorySelection(const Box<Dims> &startAndShape);
    void SetMemorySpace(MemorySpace space);

    // How it is stored.

    size_t AddOperation(const std::string &type, const Params &parameters = Params());
    size_t AddOperation(Operator op, const Params &parameters = Params());
    std::vector<Operator> Operations() const;
    void RemoveOperations();

    // What a reader's metadata says of it.

    size_t Steps() const;
    size_t StepsStart() const;
    T Min(size_t step = DefaultSizeT) const;
    T Max(size_t step = DefaultSizeT) const;
    std::pair<T, T> MinMax(size_t step = DefaultSizeT) const;
    double MinDouble(size_t step = DefaultSizeT) const;
    double MaxDouble(size_t step = DefaultSizeT) const;
    std::pair<double, double> MinMaxDouble(size_t step = DefaultSizeT) const;

    // Structs. The write definition is the layout that is stored, and the read definition the one that Get delivers.

    StructDefinition GetWriteStructDef() noexcept;
    StructDefinition GetReadStructDef() noexcept;
    void SetReadStructDef(const StructDefinition &definition);

    size_t StructFields() const;
    std::string StructFieldName(size_t field) const;
    DataType StructFieldType(size_t field) const;
    size_t StructFieldOffset(size_t field) const;
    size_t StructFieldElementCount(size_t field) const;

private:
    friend struct detail::Handles;
    VariableNT(core::VariableBase *variable);

    core::VariableBase *m_Variable = nullptr;
};

std::string ToString(const VariableNT &variable);

} // namespace adios2
