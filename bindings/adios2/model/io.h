#pragma once

#include <map>
#include <vector>

#include "attribute.h"
#include "engine.h"
#include "group.h"
#include "handle.h"
#include "types.h"
#include "variable.h"

namespace paso::model {

// A set of variables and attributes, and the settings of the engines that are opened on them.
class IO : public Handled {
public:
    static constexpr Kind kind = Kind::IO;

    IO(std::string name, Ranks ranks, bool columnMajor, bool inConfigFile);
    ~IO();

    const std::string &name() const noexcept { return name_; }
    bool isColumnMajor() const noexcept { return columnMajor_; }
    bool inConfigFile() const noexcept { return inConfigFile_; }

    void setEngine(const std::string &type);
    const std::string &engineType() const noexcept { return engineType_; }
    void setParameter(const std::string &key, const std::string &value) { parameters_[key] = value; }
    void setParameters(const Params &parameters);
    // Takes a list such as "Threads=2, QueueLimit=1".
    void setParameters(const std::string &list);
    void clearParameters() noexcept { parameters_.clear(); }
    const Params &parameters() const noexcept { return parameters_; }
    size_t addTransport(const std::string &type, const Params &parameters);
    void setTransportParameter(size_t transport, const std::string &key, const std::string &value);
    // Has a variable that is defined later apply an operator.
    void addOperation(const std::string &variable, const std::string &type, const Params &parameters);

    Variable &defineVariable(const std::string &name, DataType type, const Dims &shape, const Dims &start,
                             const Dims &count, bool constantDims);
    StructDefinition &defineStruct(const std::string &name, size_t size);
    Variable &defineStructVariable(const std::string &name, StructDefinition &layout, const Dims &shape,
                                   const Dims &start, const Dims &count, bool constantDims);
    // Is InquireVariable: null if there is none of that type. None matches any type.
    // It throws if a reader has no variables because the program has not begun a step.
    Variable *inquireVariable(const std::string &name, DataType type = DataType::None);
    // Is null unless the variable is a struct that has the fields of layout.
    Variable *inquireStructVariable(const std::string &name, const StructDefinition &layout);
    // Is None if there is no such variable.
    DataType variableType(const std::string &name);
    // Lists them by name, structs too.
    std::vector<Variable *> variables();
    std::map<std::string, Params> availableVariables(bool namesOnly);
    bool removeVariable(const std::string &name);
    void removeAllVariables();

    // variableName is empty unless the attribute is a variable's.
    Attribute &defineAttribute(const std::string &name, const AttributeData &data, const std::string &variableName,
                               const std::string &separator, bool modifiable);
    // Is null if there is none. The caller compares the type.
    Attribute *inquireAttribute(const std::string &name, const std::string &variableName = {},
                                const std::string &separator = {});
    // Lists them by name.
    std::vector<Attribute *> attributes();
    std::map<std::string, Params> availableAttributes(const std::string &variableName, const std::string &separator,
                                                      bool fullNames);
    bool removeAttribute(const std::string &name);
    void removeAllAttributes();

    // Returns the group at a path, where the root's is empty. It lasts as long as the IO.
    Group &group(char delimiter, const std::string &path = {});

    Engine &open(const std::string &name, Mode mode);
    Engine &open(const std::string &name, Mode mode, const Ranks &ranks);
    // Is null unless an engine of that name is open.
    Engine *engine(const std::string &name) noexcept;
    void flushAll();

private:
    std::string name_;
    Ranks ranks_;
    bool columnMajor_;
    bool inConfigFile_;
    std::string engineType_ = "File";
    Params parameters_;
};

} // namespace paso::model
