#pragma once

#include "Attribute.h"
#include "Variable.h"

namespace adios2 {

// An IO's names seen as a tree of folders, from IO::InquireGroup. Names are relative to the group's path.
class Group {
public:
    ~Group();

    std::string InquirePath();
    void setPath(std::string path);

    std::vector<std::string> AvailableGroups();
    Group InquireGroup(std::string name);

    std::vector<std::string> AvailableVariables();
    DataType VariableType(const std::string &name) const;
    template <class T>
    Variable<T> InquireVariable(const std::string &name);

    std::vector<std::string> AvailableAttributes();
    DataType AttributeType(const std::string &name) const;
    template <class T>
    Attribute<T> InquireAttribute(const std::string &name, const std::string &variable = "",
                                  std::string separator = "/");

private:
    friend struct detail::Handles;
    Group(core::Group *group);

    core::Group *m_Group;
};

} // namespace adios2
