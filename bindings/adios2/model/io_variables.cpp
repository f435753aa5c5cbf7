// An IO's variables: those that the program defines, and those that its readers show.

#include <algorithm>

#include "errors.h"
#include "io.h"
#include "reader.h"

namespace paso::model {

void IO::addOperation(const std::string &variable, const std::string &type, const Params &parameters) {
    operations_[variable].push_back({type, parameters});
}

Variable &IO::defineVariable(const std::string &name, DataType type, const Dims &shape, const Dims &start,
                             const Dims &count, bool constantDims) {
    return add(std::make_unique<Variable>(name, type, nullptr, shape, start, count, constantDims));
}

StructDefinition &IO::defineStruct(const std::string &name, size_t size) {
    return *layouts_.emplace_back(std::make_shared<StructDefinition>(name, size));
}

Variable &IO::defineStructVariable(const std::string &name, StructDefinition &layout, const Dims &shape,
                                   const Dims &start, const Dims &count, bool constantDims) {
    Variable &variable =
        add(std::make_unique<Variable>(name, DataType::Struct, &layout, shape, start, count, constantDims));
    layout.freeze();
    return variable;
}

Variable &IO::add(std::unique_ptr<Variable> variable) {
    const std::string &name = variable->name();
    if (findVariable(name) != nullptr) {
        refuse(name, "it is defined already in IO \"" + name_ + "\"");
    }
    variable->ioIsColumnMajor_ = isColumnMajor();
    if (const auto place = operations_.find(name); place != operations_.end()) {
        for (const Operation &operation : place->second) {
            variable->addOperation(operation.type, operation.parameters);
        }
    }
    return *variables_.emplace(name, std::move(variable)).first->second;
}

Variable *IO::findStored(std::string_view name) {
    for (Reader *reader : readers_) {
        if (Variable *variable = reader->findVariable(name)) {
            return variable;
        }
    }
    return nullptr;
}

// A program may read its own output through the IO that wrote it. With no writer open, it means the stored variable.
Variable *IO::findVariable(std::string_view name) {
    const auto place = variables_.empty() ? variables_.end() : variables_.find(name);
    Variable *defined = place == variables_.end() ? nullptr : place->second.get();
    if (defined != nullptr && !writers_.empty()) {
        return defined;
    }
    Variable *stored = findStored(name);
    return stored != nullptr ? stored : defined;
}

Variable *IO::inquireVariable(std::string_view name, DataType type) {
    Variable *variable = findVariable(name);
    // Before BeginStep, ADIOS2's BP5 throws here. The program must have been written for BP4, and gets its rules.
    if (variable == nullptr && variables_.empty() && !readers_.empty() && readers_.front()->showAllSteps()) {
        variable = findVariable(name);
    }
    return variable != nullptr && (type == DataType::None || type == variable->type()) ? variable : nullptr;
}

Variable *IO::inquireStructVariable(const std::string &name, const StructDefinition &layout) {
    Variable *variable = inquireVariable(name, DataType::Struct);
    return variable != nullptr && variable->writeLayout()->hasSameFields(layout) ? variable : nullptr;
}

DataType IO::variableType(std::string_view name) {
    const Variable *variable = findVariable(name);
    return variable == nullptr ? DataType::None : variable->type();
}

std::vector<Variable *> IO::variables() {
    // Of those that share a name the first stays, so they come in the order that findVariable prefers.
    std::vector<Variable *> list;
    for (Reader *reader : readers_) {
        reader->appendVariables(list);
    }
    const size_t storedCount = list.size();
    for (const auto &entry : variables_) {
        list.push_back(entry.second.get());
    }
    if (!writers_.empty()) {
        std::rotate(list.begin(), list.begin() + static_cast<std::ptrdiff_t>(storedCount), list.end());
    }
    std::stable_sort(list.begin(), list.end(), [](Variable *a, Variable *b) { return a->name() < b->name(); });
    const auto end =
        std::unique(list.begin(), list.end(), [](Variable *a, Variable *b) { return a->name() == b->name(); });
    list.erase(end, list.end());
    return list;
}

std::map<std::string, Params> IO::availableVariables(bool namesOnly) {
    const std::vector<Variable *> listed = variables();
    if (!namesOnly) {
        for (Reader *reader : readers_) {
            reader->summarizeVariables();
        }
    }
    std::map<std::string, Params> available;
    for (Variable *variable : listed) {
        if (variable->type() != DataType::Struct) {
            available.emplace_hint(available.end(), variable->name(), namesOnly ? Params() : variable->describe());
        }
    }
    return available;
}

bool IO::removeVariable(const std::string &name) {
    bool removed = false;
    for (Reader *reader : readers_) {
        if (reader->findVariable(name) != nullptr) {
            reader->hideVariable(name);
            removed = true;
        }
    }
    if (const auto place = variables_.find(name); place != variables_.end()) {
        variables_.erase(place);
        removed = true;
    }
    return removed;
}

void IO::removeAllVariables() {
    variables_.clear();
    for (Reader *reader : readers_) {
        reader->hideAllVariables();
    }
}

} // namespace paso::model
