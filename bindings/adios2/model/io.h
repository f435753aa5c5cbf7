#pragma once

#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "attributes.h"
#include "engine.h"
#include "group.h"
#include "handle.h"
#include "settings.h"
#include "types.h"
#include "variable.h"

namespace paso::model {

class Reader;
class Writer;

// A set of variables and attributes, and the settings of the engines that are opened on them.
class IO : public Handled {
public:
    static constexpr Kind kind = Kind::IO;

    IO(std::string name, Ranks ranks, bool columnMajor, bool inConfigFile);
    ~IO();

    const std::string &name() const noexcept { return name_; }
    bool isColumnMajor() const noexcept { return settings_.columnMajor; }
    bool inConfigFile() const noexcept { return inConfigFile_; }

    void setEngine(const std::string &type) { settings_.setEngine(type); }
    const std::string &engineType() const noexcept { return settings_.engine; }
    void setParameter(const std::string &key, const std::string &value) { settings_.parameters[key] = value; }
    void setParameters(const Params &parameters);
    // Takes a list such as "Threads=2, QueueLimit=1".
    void setParameters(const std::string &list) { setParameters(parseParameters(list)); }
    void clearParameters() noexcept { settings_.parameters.clear(); }
    const Params &parameters() const noexcept { return settings_.parameters; }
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
    Variable *inquireVariable(std::string_view name, DataType type = DataType::None);
    // Is null unless the variable is a struct that has the fields of layout.
    Variable *inquireStructVariable(const std::string &name, const StructDefinition &layout);
    // Is None if there is no such variable.
    DataType variableType(std::string_view name);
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
    friend class Engine;
    friend class Writer;

    struct Operation {
        std::string type;
        Params parameters;
    };

    Variable &add(std::unique_ptr<Variable> variable);
    Variable *findVariable(std::string_view name);
    Variable *findStored(std::string_view name);
    Attributes &currentAttributes();
    std::unique_ptr<Engine> makeEngine(const std::string &name, Mode mode, const Ranks &ranks);
    std::unique_ptr<Engine> makeInlineEngine(const std::string &name, Mode mode);
    void destroy(Engine &engine) noexcept;

    std::string name_;
    Ranks ranks_;
    bool inConfigFile_;
    Settings settings_;
    std::map<std::string, std::vector<Operation>> operations_;
    std::vector<std::shared_ptr<StructDefinition>> layouts_;
    // Those that the program has defined, under their own names. Each reader keeps those that it finds.
    std::unordered_map<std::string_view, std::unique_ptr<Variable>> variables_;
    Attributes attributes_;
    std::map<std::pair<char, std::string>, Group> groups_;
    // Of the engines, these are over libpaso. The newest reader comes first.
    std::vector<Reader *> readers_;
    std::vector<Writer *> writers_;
    std::vector<std::unique_ptr<Engine>> engines_;
};

} // namespace paso::model
