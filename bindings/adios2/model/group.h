#pragma once

#include <vector>

#include "handle.h"
#include "types.h"

namespace paso::model {

class Attribute;
class IO;
class Variable;

// A view of an IO's names as a tree of folders, which a delimiter separates.
class Group : public Handled {
public:
    static constexpr Kind kind = Kind::Group;

    Group(IO &io, char delimiter, std::string path);

    std::string path() const;
    void setPath(const std::string &path);
    // Returns a group below this one, which lasts as long as the IO.
    Group &group(const std::string &name);

    std::vector<std::string> groupNames();
    std::vector<std::string> variableNames();
    std::vector<std::string> attributeNames();

    // These return null if there is none.
    Variable *variable(const std::string &name);
    Attribute *attribute(const std::string &name, const std::string &variableName, const std::string &separator);

private:
    std::string prefix() const;

    IO &io_;
    char delimiter_;
    std::string path_;
};

} // namespace paso::model
