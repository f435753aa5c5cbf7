#include "handles.h"

namespace adios2 {

IO::operator bool() const noexcept {
    return model::find<model::IO>(m_IO) != nullptr;
}

std::string IO::Name() const {
    return Handles::object(*this, "IO::Name").name();
}

Engine IO::Open(const std::string &name, Mode mode) {
    return Handles::engine(Handles::object(*this, "IO::Open").open(name, mode));
}

Engine IO::Open(const std::string &, const char *, size_t) {
    model::throwUnsupported("opening a dataset from metadata in memory");
}

void IO::FlushAll() {
    Handles::object(*this, "IO::FlushAll").flushAll();
}

bool IO::InConfigFile() const {
    return Handles::object(*this, "IO::InConfigFile").inConfigFile();
}

std::string IO::EngineType() const {
    return Handles::object(*this, "IO::EngineType").engineType();
}

void IO::SetEngine(std::string type) {
    Handles::object(*this, "IO::SetEngine").setEngine(type);
}

Params IO::Parameters() const {
    return Handles::object(*this, "IO::Parameters").parameters();
}

void IO::SetParameter(std::string key, std::string value) {
    Handles::object(*this, "IO::SetParameter").setParameter(key, value);
}

void IO::SetParameters(const Params &parameters) {
    Handles::object(*this, "IO::SetParameters").setParameters(parameters);
}

void IO::SetParameters(const std::string &list) {
    Handles::object(*this, "IO::SetParameters").setParameters(list);
}

void IO::ClearParameters() {
    Handles::object(*this, "IO::ClearParameters").clearParameters();
}

size_t IO::AddTransport(std::string type, const Params &parameters) {
    return Handles::object(*this, "IO::AddTransport").addTransport(type, parameters);
}

void IO::SetTransportParameter(size_t transport, std::string key, std::string value) {
    Handles::object(*this, "IO::SetTransportParameter").setTransportParameter(transport, key, value);
}

void IO::AddOperation(const std::string &variable, const std::string &type, const Params &parameters) {
    Handles::object(*this, "IO::AddOperation").addOperation(variable, type, parameters);
}

template <class T>
Variable<T> IO::DefineVariable(const std::string &name, const Dims &shape, const Dims &start, const Dims &count,
                               bool constantDims) {
    model::IO &io = Handles::object(*this, "IO::DefineVariable");
    return Handles::variable<T>(&io.defineVariable(name, typeOf<T>, shape, start, count, constantDims));
}

VariableNT IO::DefineVariable(DataType type, const std::string &name, const Dims &shape, const Dims &start,
                              const Dims &count, bool constantDims) {
    model::IO &io = Handles::object(*this, "IO::DefineVariable");
    return Handles::untypedVariable(&io.defineVariable(name, type, shape, start, count, constantDims));
}

VariableDerived IO::DefineDerivedVariable(const std::string &, const std::string &, DerivedVarType) {
    model::throwUnsupported("derived variables (IO::DefineDerivedVariable)");
}

template <class T>
Variable<T> IO::InquireVariable(const std::string &name) {
    return Handles::variable<T>(Handles::object(*this, "IO::InquireVariable").inquireVariable(name, typeOf<T>));
}

VariableNT IO::InquireVariable(const std::string &name) {
    model::IO &io = Handles::object(*this, "IO::InquireVariable");
    const DataType type = io.variableType(name);
    return Handles::untypedVariable(type == DataType::None ? nullptr : io.inquireVariable(name, type));
}

std::string IO::VariableType(const std::string &name) const {
    return ToString(Handles::object(*this, "IO::VariableType").variableType(name));
}

DataType IO::InquireVariableType(const std::string &name) const noexcept {
    try {
        return Handles::object(*this, "IO::InquireVariableType").variableType(name);
    } catch (const std::exception &failure) {
        model::warn(failure.what());
        return DataType::None;
    }
}

std::map<std::string, Params> IO::AvailableVariables(bool namesOnly) {
    return Handles::object(*this, "IO::AvailableVariables").availableVariables(namesOnly);
}

bool IO::RemoveVariable(const std::string &name) {
    return Handles::object(*this, "IO::RemoveVariable").removeVariable(name);
}

void IO::RemoveAllVariables() {
    Handles::object(*this, "IO::RemoveAllVariables").removeAllVariables();
}

StructDefinition IO::DefineStruct(const std::string &name, size_t bytes) {
    return Handles::definition(&Handles::object(*this, "IO::DefineStruct").defineStruct(name, bytes));
}

VariableNT IO::DefineStructVariable(const std::string &name, const StructDefinition &definition, const Dims &shape,
                                    const Dims &start, const Dims &count, bool constantDims) {
    model::IO &io = Handles::object(*this, "IO::DefineStructVariable");
    model::StructDefinition &layout = Handles::object(definition, "IO::DefineStructVariable");
    return Handles::untypedVariable(&io.defineStructVariable(name, layout, shape, start, count, constantDims));
}

VariableNT IO::InquireStructVariable(const std::string &name) {
    model::IO &io = Handles::object(*this, "IO::InquireStructVariable");
    return Handles::untypedVariable(io.inquireVariable(name, DataType::Struct));
}

VariableNT IO::InquireStructVariable(const std::string &name, StructDefinition definition) {
    model::IO &io = Handles::object(*this, "IO::InquireStructVariable");
    const model::StructDefinition &layout = Handles::object(definition, "IO::InquireStructVariable");
    return Handles::untypedVariable(io.inquireStructVariable(name, layout));
}

template <class T>
Attribute<T> IO::DefineAttribute(const std::string &name, const T &value, const std::string &variable,
                                 std::string separator, bool modifiable) {
    model::IO &io = Handles::object(*this, "IO::DefineAttribute");
    return Handles::attribute<T>(&io.defineAttribute(name, detail::oneValue(value), variable, separator, modifiable));
}

template <class T>
Attribute<T> IO::DefineAttribute(const std::string &name, const T *values, size_t count, const std::string &variable,
                                 std::string separator, bool modifiable) {
    model::IO &io = Handles::object(*this, "IO::DefineAttribute");
    const model::AttributeData list = detail::valueList(values, count);
    return Handles::attribute<T>(&io.defineAttribute(name, list, variable, separator, modifiable));
}

template <class T>
Attribute<T> IO::InquireAttribute(const std::string &name, const std::string &variable, std::string separator) {
    model::IO &io = Handles::object(*this, "IO::InquireAttribute");
    return Handles::attribute<T>(io.inquireAttribute(name, variable, separator));
}

std::string IO::AttributeType(const std::string &name) const {
    const model::Attribute *attribute = Handles::object(*this, "IO::AttributeType").inquireAttribute(name);
    return attribute == nullptr ? "" : ToString(attribute->type());
}

std::map<std::string, Params> IO::AvailableAttributes(const std::string &variable, std::string separator,
                                                      bool fullNames) {
    return Handles::object(*this, "IO::AvailableAttributes").availableAttributes(variable, separator, fullNames);
}

bool IO::RemoveAttribute(const std::string &name) {
    return Handles::object(*this, "IO::RemoveAttribute").removeAttribute(name);
}

void IO::RemoveAllAttributes() {
    Handles::object(*this, "IO::RemoveAllAttributes").removeAllAttributes();
}

Group IO::InquireGroup(char delimiter) {
    return Handles::group(Handles::object(*this, "IO::InquireGroup").group(delimiter));
}

std::string ToString(const IO &io) {
    return "IO(Name: \"" + io.Name() + "\")";
}

#define INSTANTIATE_IO(T)                                                                                              \
    template Variable<T> IO::DefineVariable(const std::string &, const Dims &, const Dims &, const Dims &, bool);      \
    template Variable<T> IO::InquireVariable(const std::string &);                                                     \
    template Attribute<T> IO::DefineAttribute(const std::string &, const T &, const std::string &, std::string, bool); \
    template Attribute<T> IO::DefineAttribute(const std::string &, const T *, size_t, const std::string &,             \
                                              std::string, bool);                                                      \
    template Attribute<T> IO::InquireAttribute(const std::string &, const std::string &, std::string);
ADIOS2_FOREACH_TYPE_1ARG(INSTANTIATE_IO)

} // namespace adios2
