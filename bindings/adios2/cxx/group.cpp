#include "handles.h"

namespace adios2 {

Group::Group(core::Group *group) : m_Group(group) {}

Group::~Group() = default;

std::string Group::InquirePath() {
    return model::resolve<model::Group>(m_Group, "Group::InquirePath").path();
}

void Group::setPath(std::string path) {
    model::resolve<model::Group>(m_Group, "Group::setPath").setPath(path);
}

std::vector<std::string> Group::AvailableGroups() {
    return model::resolve<model::Group>(m_Group, "Group::AvailableGroups").groupNames();
}

Group Group::InquireGroup(std::string name) {
    return Handles::group(model::resolve<model::Group>(m_Group, "Group::InquireGroup").group(name));
}

std::vector<std::string> Group::AvailableVariables() {
    return model::resolve<model::Group>(m_Group, "Group::AvailableVariables").variableNames();
}

DataType Group::VariableType(const std::string &name) const {
    const model::Variable *variable = model::resolve<model::Group>(m_Group, "Group::VariableType").variable(name);
    return variable == nullptr ? DataType::None : variable->type();
}

template <class T>
Variable<T> Group::InquireVariable(const std::string &name) {
    const model::Variable *variable = model::resolve<model::Group>(m_Group, "Group::InquireVariable").variable(name);
    const bool matches = variable != nullptr && variable->type() == typeOf<T>;
    return Handles::variable<T>(matches ? variable : nullptr);
}

std::vector<std::string> Group::AvailableAttributes() {
    return model::resolve<model::Group>(m_Group, "Group::AvailableAttributes").attributeNames();
}

DataType Group::AttributeType(const std::string &name) const {
    auto &group = model::resolve<model::Group>(m_Group, "Group::AttributeType");
    const model::Attribute *attribute = group.attribute(name, "", "/");
    return attribute == nullptr ? DataType::None : attribute->type();
}

template <class T>
Attribute<T> Group::InquireAttribute(const std::string &name, const std::string &variable, std::string separator) {
    auto &group = model::resolve<model::Group>(m_Group, "Group::InquireAttribute");
    return Handles::attribute<T>(group.attribute(name, variable, separator));
}

#define INSTANTIATE_GROUP(T)                                                                                           \
    template Variable<T> Group::InquireVariable(const std::string &);                                                  \
    template Attribute<T> Group::InquireAttribute(const std::string &, const std::string &, std::string);
ADIOS2_FOREACH_TYPE_1ARG(INSTANTIATE_GROUP)

} // namespace adios2
