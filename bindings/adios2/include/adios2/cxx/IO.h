#pragma once

#include "Attribute.h"
#include "Engine.h"
#include "Group.h"
#include "VariableDerived.h"

namespace adios2 {

// Variables and attributes, and the settings with which engines are opened for them.
// The Inquire methods return a false handle if there is nothing of that name and type.
class IO {
public:
    IO() = default;
    explicit operator bool() const noexcept;

    std::string Name() const;

    // Engines.

    Engine Open(const std::string &name, Mode mode);
#if ADIOS2_USE_MPI
    Engine Open(const std::string &name, Mode mode, MPI_Comm comm);
#endif
    // Opens for random access with what Engine::GetMetadata gave.
    Engine Open(const std::string &name, const char *metadata, size_t size);

    // Flushes every open writer.
    void FlushAll();

    // Settings, which take effect at the next Open.

    // Whether the config file has a section for this IO.
    bool InConfigFile() const;

    std::string EngineType() const;
    void SetEngine(std::string type);

    Params Parameters() const;
    void SetParameter(std::string key, std::string value);
    void SetParameters(const Params &parameters = Params());
    // For example "NumAggregators=2, StatsLevel=0".
    void SetParameters(const std::string &list);
    void ClearParameters();

    // Returns the index that SetTransportParameter takes.
    size_t AddTransport(std::string type, const Params &parameters = Params());
    void SetTransportParameter(size_t transport, std::string key, std::string value);

    // Compresses the variable of that name, which need not be defined yet.
    void AddOperation(const std::string &variable, const std::string &type, const Params &parameters = Params());

    // Variables. With no dimensions it is a single value, and with only a count a local array.

    template <class T>
    Variable<T> DefineVariable(const std::string &name, const Dims &shape = Dims(), const Dims &start = Dims(),
                               const Dims &count = Dims(), bool constantDims = false);
    VariableNT DefineVariable(DataType type, const std::string &name, const Dims &shape = Dims(),
                              const Dims &start = Dims(), const Dims &count = Dims(), bool constantDims = false);

    // Always throws: paso has no derived variables.
    VariableDerived DefineDerivedVariable(const std::string &name, const std::string &expression,
                                          DerivedVarType kind = DerivedVarType::StatsOnly);

    template <class T>
    Variable<T> InquireVariable(const std::string &name);
    VariableNT InquireVariable(const std::string &name);

    // An empty string, or DataType::None, if there is no such variable.
    std::string VariableType(const std::string &name) const;
    DataType InquireVariableType(const std::string &name) const noexcept;

    // Each has the keys Type, Shape, SingleValue, AvailableStepsCount, Min and Max, unless namesOnly.
    std::map<std::string, Params> AvailableVariables(bool namesOnly = false);

    // Handles of a removed variable must not be used again.
    bool RemoveVariable(const std::string &name);
    void RemoveAllVariables();

    // Variables whose elements are structs.

    StructDefinition DefineStruct(const std::string &name, size_t bytes);
    VariableNT DefineStructVariable(const std::string &name, const StructDefinition &definition,
                                    const Dims &shape = Dims(), const Dims &start = Dims(), const Dims &count = Dims(),
                                    bool constantDims = false);
    VariableNT InquireStructVariable(const std::string &name);
    VariableNT InquireStructVariable(const std::string &name, StructDefinition definition);

    // Attributes. One that belongs to a variable has the full name variable + separator + name.

    template <class T>
    Attribute<T> DefineAttribute(const std::string &name, const T &value, const std::string &variable = "",
                                 std::string separator = "/", bool modifiable = false);
    template <class T>
    Attribute<T> DefineAttribute(const std::string &name, const T *values, size_t count,
                                 const std::string &variable = "", std::string separator = "/",
                                 bool modifiable = false);

    template <class T>
    Attribute<T> InquireAttribute(const std::string &name, const std::string &variable = "",
                                  std::string separator = "/");

    // An empty string if there is no such attribute.
    std::string AttributeType(const std::string &name) const;

    // Each has the keys Type, Elements and Value.
    std::map<std::string, Params> AvailableAttributes(const std::string &variable = "", std::string separator = "/",
                                                      bool fullNames = false);

    bool RemoveAttribute(const std::string &name);
    void RemoveAllAttributes();

    // The root of the tree that the names form when they are split at delimiter.
    Group InquireGroup(char delimiter = '/');

private:
    friend struct detail::Handles;

    core::IO *m_IO = nullptr;
};

std::string ToString(const IO &io);

} // namespace adios2
