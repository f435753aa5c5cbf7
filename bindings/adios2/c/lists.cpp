// Listing an IO's variables, attributes and groups.

#include <set>
#include <string_view>

#include "allocate.h"
#include "attribute_handle.h"

using namespace capi;

namespace {

using Names = std::vector<std::string_view>;

char **giveNames(const Names &names, size_t *size) {
    required(size, "size");
    std::vector<Allocated<char>> copies;
    for (const std::string_view name : names) {
        copies.push_back(allocate<char>(name.size() + 1));
        name.copy(copies.back().get(), name.size());
    }
    Allocated<char *> list = allocate<char *>(names.size());
    for (size_t i = 0; i < copies.size(); i++) {
        list[i] = copies[i].release();
    }
    *size = names.size();
    return list.release();
}

template <class Object, class Handle>
void giveHandles(const std::vector<Object *> &objects, Handle *(*handleFor)(const Object *), Handle ***result,
                 size_t *size) {
    required(result, "the place for the list");
    required(size, "size");
    Allocated<Handle *> list = allocate<Handle *>(objects.size());
    std::transform(objects.begin(), objects.end(), list.get(), handleFor);
    *result = list.release();
    *size = objects.size();
}

// Returns where the name of a member of the group ends in a full name: at a slash if that member is a subgroup,
// and else at the end. It is 0 for a name outside the group. The slash after the prefix may be left out of it.
size_t endOfMember(std::string_view name, std::string_view prefix) {
    if (name.size() <= prefix.size() || name.substr(0, prefix.size()) != prefix) {
        return 0;
    }
    return std::min(name.find('/', prefix.size() + 1), name.size());
}

// ADIOS2 takes a name with no slash to be in no group at all.
template <class Object>
std::vector<Object *> directlyIn(std::string_view prefix, const std::vector<Object *> &objects) {
    std::vector<Object *> members;
    for (Object *object : objects) {
        const std::string &name = object->name();
        if (name.find('/') != std::string::npos && endOfMember(name, prefix) == name.size()) {
            members.push_back(object);
        }
    }
    return members;
}

Names subgroupsOf(std::string_view prefix, model::IO &io) {
    std::set<std::string_view> paths;
    std::set<std::string_view> variableNames;
    for (const model::Variable *variable : io.variables()) {
        const std::string_view name = variable->name();
        variableNames.insert(name);
        const size_t end = endOfMember(name, prefix);
        if (end > 0 && end < name.size()) {
            paths.insert(name.substr(0, end));
        }
    }
    for (const model::Attribute *attribute : io.attributes()) {
        const std::string_view name = attribute->name();
        const size_t end = endOfMember(name, prefix);
        // A variable's attributes do not make it a group.
        if (end > 0 && end < name.size() && variableNames.count(name.substr(0, end)) == 0) {
            paths.insert(name.substr(0, end));
        }
    }

    Names names;
    for (const std::string_view path : paths) {
        names.push_back(path.substr(prefix.size()));
    }
    return names;
}

} // namespace

adios2_error adios2_inquire_all_variables(adios2_variable ***variables, size_t *size, adios2_io *io) {
    return codeOf(__func__, [&] { giveHandles(objectOf(io).variables(), variableHandle, variables, size); });
}

adios2_error adios2_inquire_all_attributes(adios2_attribute ***attributes, size_t *size, adios2_io *io) {
    return codeOf(__func__, [&] { giveHandles(objectOf(io).attributes(), attributeHandle, attributes, size); });
}

char **adios2_available_variables(adios2_io *io, size_t *size) {
    return pointerFrom(__func__, [&] {
        // The Fortran library goes by the size even after a failure.
        *required(size, "size") = 0;
        const bool namesOnly = true;
        const auto available = objectOf(io).availableVariables(namesOnly);
        Names names;
        for (const auto &entry : available) {
            names.push_back(entry.first);
        }
        return giveNames(names, size);
    });
}

char **adios2_available_attributes(adios2_io *io, size_t *size) {
    return pointerFrom(__func__, [&] {
        *required(size, "size") = 0;
        Names names;
        for (const model::Attribute *attribute : objectOf(io).attributes()) {
            names.push_back(attribute->name());
        }
        return giveNames(names, size);
    });
}

adios2_error adios2_inquire_group_variables(adios2_variable ***variables, const char *full_group_name, size_t *size,
                                            adios2_io *io) {
    return codeOf(__func__, [&] {
        const auto members = directlyIn(required(full_group_name, "full_group_name"), objectOf(io).variables());
        giveHandles(members, variableHandle, variables, size);
    });
}

adios2_error adios2_inquire_group_attributes(adios2_attribute ***attributes, const char *full_prefix, size_t *size,
                                             adios2_io *io) {
    return codeOf(__func__, [&] {
        const auto members = directlyIn(required(full_prefix, "full_prefix"), objectOf(io).attributes());
        if (!members.empty()) {
            giveHandles(members, attributeHandle, attributes, size);
            return;
        }
        // ADIOS2 allocates nothing here, so programs do not free it.
        *required(attributes, "the place for the list") = nullptr;
        *required(size, "size") = 0;
    });
}

adios2_error adios2_inquire_subgroups(char ***subGroupNames, const char *full_prefix, size_t *size, adios2_io *io) {
    return codeOf(__func__, [&] {
        required(subGroupNames, "the place for the list");
        *subGroupNames = giveNames(subgroupsOf(required(full_prefix, "full_prefix"), objectOf(io)), size);
    });
}
