#include "handles.h"

namespace adios2 {
namespace {

double numberAsDouble(const model::Element &number, DataType type) {
#define CONVERT_IF(T)                                                                                                  \
    if (type == typeOf<T>) {                                                                                           \
        return static_cast<double>(number.as<T>());                                                                    \
    }
    ADIOS2_FOREACH_ATTRIBUTE_PRIMITIVE_STDTYPE_1ARG(CONVERT_IF)
    throw std::runtime_error("a variable of type " + ToString(type) + " has no least or greatest value");
}

VariableNT::T numberAsUnion(const model::Element &number, DataType type) {
    if (!TypeHasMinMax(type) || type == DataType::LongDouble) {
        throw std::runtime_error("VariableNT cannot give the least or greatest value of type " + ToString(type));
    }
    VariableNT::T value = {0};
    std::memcpy(static_cast<void *>(&value), number.bytes, sizeof value);
    return value;
}

// Returns the layout that the program sees.
const model::StructDefinition &layoutOf(VariableNT handle, const char *call) {
    const model::Variable &variable = Handles::object(handle, call);
    if (variable.type() != DataType::Struct) {
        throw std::runtime_error(std::string(call) + ": variable \"" + variable.name() + "\" is not a struct");
    }
    return variable.readLayout() != nullptr ? *variable.readLayout() : *variable.writeLayout();
}

} // namespace

model::Variable &detail::variableOfType(VariableNT handle, DataType type, const char *call) {
    model::Variable &variable = Handles::object(handle, call);
    if (variable.type() != type) {
        throw std::invalid_argument(std::string(call) + ": variable \"" + variable.name() + "\" has type " +
                                    ToString(variable.type()) + ", not " + ToString(type));
    }
    return variable;
}

VariableNT::VariableNT(core::VariableBase *variable) : m_Variable(variable) {}

VariableNT::operator bool() const noexcept {
    return model::find<model::Variable>(m_Variable) != nullptr;
}

std::string VariableNT::Name() const {
    return Handles::object(*this, "VariableNT::Name").name();
}

std::string VariableNT::Type() const {
    return ToString(Handles::object(*this, "VariableNT::Type").type());
}

size_t VariableNT::Sizeof() const {
    return Handles::object(*this, "VariableNT::Sizeof").elementSize();
}

ShapeID VariableNT::ShapeID() const {
    return Handles::object(*this, "VariableNT::ShapeID").shapeID();
}

Dims VariableNT::Shape(size_t step) const {
    return Handles::object(*this, "VariableNT::Shape").shape(step);
}

void VariableNT::SetShape(const Dims &shape) {
    Handles::object(*this, "VariableNT::SetShape").setShape(shape);
}

void VariableNT::SetSelection(const Box<Dims> &startAndCount) {
    Handles::object(*this, "VariableNT::SetSelection").setSelection(startAndCount.first, startAndCount.second);
}

Dims VariableNT::Start() const {
    return Handles::object(*this, "VariableNT::Start").start();
}

Dims VariableNT::Count() const {
    return Handles::object(*this, "VariableNT::Count").count();
}

void VariableNT::SetBlockSelection(size_t block) {
    Handles::object(*this, "VariableNT::SetBlockSelection").setBlockSelection(block);
}

size_t VariableNT::BlockID() const {
    return Handles::object(*this, "VariableNT::BlockID").blockID();
}

void VariableNT::SetStepSelection(const Box<size_t> &firstAndCount) {
    model::Variable &variable = Handles::object(*this, "VariableNT::SetStepSelection");
    variable.setStepSelection(firstAndCount.first, firstAndCount.second);
}

size_t VariableNT::SelectionSize() const {
    return Handles::object(*this, "VariableNT::SelectionSize").selectionSize();
}

void VariableNT::SetMemorySelection(const Box<Dims> &startAndShape) {
    model::Variable &variable = Handles::object(*this, "VariableNT::SetMemorySelection");
    variable.setMemorySelection(startAndShape.first, startAndShape.second);
}

void VariableNT::SetMemorySpace(MemorySpace space) {
    Handles::object(*this, "VariableNT::SetMemorySpace").setMemorySpace(space);
}

size_t VariableNT::AddOperation(const std::string &type, const Params &parameters) {
    return Handles::object(*this, "VariableNT::AddOperation").addOperation(type, parameters);
}

size_t VariableNT::AddOperation(Operator op, const Params &parameters) {
    const model::Operator &defined = Handles::object(op, "VariableNT::AddOperation");
    return Handles::object(*this, "VariableNT::AddOperation").addOperation(defined, parameters);
}

std::vector<Operator> VariableNT::Operations() const {
    return detail::operationsOf(Handles::object(*this, "VariableNT::Operations"));
}

void VariableNT::RemoveOperations() {
    Handles::object(*this, "VariableNT::RemoveOperations").removeOperations();
}

size_t VariableNT::Steps() const {
    return Handles::object(*this, "VariableNT::Steps").steps();
}

size_t VariableNT::StepsStart() const {
    return Handles::object(*this, "VariableNT::StepsStart").stepsStart();
}

VariableNT::T VariableNT::Min(size_t step) const {
    return MinMax(step).first;
}

VariableNT::T VariableNT::Max(size_t step) const {
    return MinMax(step).second;
}

std::pair<VariableNT::T, VariableNT::T> VariableNT::MinMax(size_t step) const {
    model::Variable &variable = Handles::object(*this, "VariableNT::MinMax");
    const model::Bounds bounds = variable.minMax(step);
    return {numberAsUnion(bounds.min, variable.type()), numberAsUnion(bounds.max, variable.type())};
}

double VariableNT::MinDouble(size_t step) const {
    return MinMaxDouble(step).first;
}

double VariableNT::MaxDouble(size_t step) const {
    return MinMaxDouble(step).second;
}

std::pair<double, double> VariableNT::MinMaxDouble(size_t step) const {
    model::Variable &variable = Handles::object(*this, "VariableNT::MinMaxDouble");
    const model::Bounds bounds = variable.minMax(step);
    return {numberAsDouble(bounds.min, variable.type()), numberAsDouble(bounds.max, variable.type())};
}

StructDefinition VariableNT::GetWriteStructDef() noexcept {
    const auto *variable = model::find<model::Variable>(m_Variable);
    return Handles::definition(variable == nullptr ? nullptr : variable->writeLayout());
}

StructDefinition VariableNT::GetReadStructDef() noexcept {
    const auto *variable = model::find<model::Variable>(m_Variable);
    return Handles::definition(variable == nullptr ? nullptr : variable->readLayout());
}

void VariableNT::SetReadStructDef(const StructDefinition &definition) {
    model::StructDefinition &layout = Handles::object(definition, "VariableNT::SetReadStructDef");
    Handles::object(*this, "VariableNT::SetReadStructDef").setReadLayout(layout);
}

size_t VariableNT::StructFields() const {
    return layoutOf(*this, "VariableNT::StructFields").fields().size();
}

std::string VariableNT::StructFieldName(size_t field) const {
    return layoutOf(*this, "VariableNT::StructFieldName").field(field).name;
}

DataType VariableNT::StructFieldType(size_t field) const {
    return layoutOf(*this, "VariableNT::StructFieldType").field(field).type;
}

size_t VariableNT::StructFieldOffset(size_t field) const {
    return layoutOf(*this, "VariableNT::StructFieldOffset").field(field).offset;
}

size_t VariableNT::StructFieldElementCount(size_t field) const {
    return layoutOf(*this, "VariableNT::StructFieldElementCount").field(field).count;
}

std::string ToString(const VariableNT &variable) {
    return detail::describe("VariableNT", variable.Type(), variable.Name());
}

} // namespace adios2
