#include "group.h"

#include <set>

#include "io.h"

namespace paso::model {
namespace {

// What stands directly below a prefix, among some names.
struct Children {
    void add(const std::string &name, const std::string &prefix, char delimiter) {
        const size_t first = !name.empty() && name.front() == delimiter ? 1 : 0;
        if (name.compare(first, prefix.size(), prefix) != 0) {
            return;
        }
        const std::string rest = name.substr(first + prefix.size());
        const size_t end = rest.find(delimiter);
        (end == std::string::npos ? leaves : groups).insert(rest.substr(0, end));
    }

    std::set<std::string> leaves;
    std::set<std::string> groups;
};

template <class Named>
Children childrenOf(const std::vector<Named *> &all, const std::string &prefix, char delimiter) {
    Children children;
    for (const Named *named : all) {
        children.add(named->name(), prefix, delimiter);
    }
    return children;
}

std::vector<std::string> listOf(const std::set<std::string> &names) {
    return {names.begin(), names.end()};
}

} // namespace

Group::Group(IO &io, char delimiter, std::string path)
    : Handled(kind), io_(io), delimiter_(delimiter), path_(std::move(path)) {}

std::string Group::prefix() const {
    return path_.empty() ? "" : path_ + delimiter_;
}

std::string Group::path() const {
    const std::string root = "_ADIOS_ROOT_";
    return path_.empty() ? root : root + delimiter_ + path_;
}

void Group::setPath(const std::string &path) {
    path_ = path;
}

Group &Group::group(const std::string &name) {
    return io_.group(delimiter_, prefix() + name);
}

std::vector<std::string> Group::groupNames() {
    return listOf(childrenOf(io_.variables(), prefix(), delimiter_).groups);
}

std::vector<std::string> Group::variableNames() {
    return listOf(childrenOf(io_.variables(), prefix(), delimiter_).leaves);
}

std::vector<std::string> Group::attributeNames() {
    return listOf(childrenOf(io_.attributes(), prefix(), delimiter_).leaves);
}

Variable *Group::variable(const std::string &name) {
    Variable *found = io_.inquireVariable(prefix() + name);
    return found != nullptr ? found : io_.inquireVariable(delimiter_ + prefix() + name);
}

Attribute *Group::attribute(const std::string &name, const std::string &variableName, const std::string &separator) {
    const std::string path = prefix() + (variableName.empty() ? name : variableName + separator + name);
    Attribute *found = io_.inquireAttribute(path);
    return found != nullptr ? found : io_.inquireAttribute(delimiter_ + path);
}

} // namespace paso::model
