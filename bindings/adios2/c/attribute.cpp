// Defining, finding and reading attributes.

#include <algorithm>

#include "attribute_handle.h"
#include "enums.h"

using namespace capi;
using model::DataType;

namespace {

struct FullName {
    const char *name;
    const char *variable;
    const char *separator;
};

adios2_attribute *define(adios2_io *io, const FullName &full, const model::AttributeData &data) {
    const bool modifiable = false;
    return attributeHandle(&objectOf(io).defineAttribute(required(full.name, "name"), data,
                                                         required(full.variable, "variable_name"),
                                                         required(full.separator, "separator"), modifiable));
}

adios2_attribute *defineValue(adios2_io *io, const FullName &full, DataType type, const void *value) {
    required(value, "value");
    if (type != DataType::String) {
        return define(io, full, {type, value, 1, true});
    }
    const std::string text = static_cast<const char *>(value);
    return define(io, full, {type, &text, 1, true});
}

adios2_attribute *defineArray(adios2_io *io, const FullName &full, DataType type, const void *data, size_t count) {
    required(data, "data");
    if (count == 0) {
        throw std::invalid_argument("size is 0, and an attribute needs at least one element");
    }
    if (type != DataType::String) {
        return define(io, full, {type, data, count, false});
    }
    std::vector<std::string> texts;
    for (size_t i = 0; i < count; i++) {
        texts.emplace_back(required(static_cast<const char *const *>(data)[i], "a string in data"));
    }
    return define(io, full, {type, texts.data(), count, false});
}

const std::string *stringsOf(const model::Attribute &attribute) {
    return static_cast<const std::string *>(attribute.data());
}

void copyWithNul(const std::string &text, char *room) {
    std::memcpy(required(room, "the room for a string"), text.c_str(), text.size() + 1);
}

} // namespace

adios2_attribute *adios2_define_attribute(adios2_io *io, const char *name, adios2_type type, const void *value) {
    return pointerFrom(__func__, [&] { return defineValue(io, {name, "", ""}, toModel(type), value); });
}

adios2_attribute *adios2_define_attribute_array(adios2_io *io, const char *name, adios2_type type, const void *data,
                                                size_t size) {
    return pointerFrom(__func__, [&] { return defineArray(io, {name, "", ""}, toModel(type), data, size); });
}

adios2_attribute *adios2_define_variable_attribute(adios2_io *io, const char *name, adios2_type type, const void *value,
                                                   const char *variable_name, const char *separator) {
    return pointerFrom(__func__, [&] {
        return defineValue(io, {name, variable_name, separator}, toModel(type), value);
    });
}

adios2_attribute *adios2_define_variable_attribute_array(adios2_io *io, const char *name, adios2_type type,
                                                         const void *data, size_t size, const char *variable_name,
                                                         const char *separator) {
    return pointerFrom(__func__, [&] {
        return defineArray(io, {name, variable_name, separator}, toModel(type), data, size);
    });
}

adios2_attribute *adios2_inquire_attribute(adios2_io *io, const char *name) {
    return pointerFrom(__func__,
                       [&] { return attributeHandle(objectOf(io).inquireAttribute(required(name, "name"))); });
}

adios2_attribute *adios2_inquire_variable_attribute(adios2_io *io, const char *name, const char *variable_name,
                                                    const char *separator) {
    return pointerFrom(__func__, [&] {
        // Unlike in C++, the separator counts even after an empty variable_name.
        std::string fullName = required(variable_name, "variable_name");
        fullName += required(separator, "separator");
        fullName += required(name, "name");
        return attributeHandle(objectOf(io).inquireAttribute(fullName));
    });
}

adios2_error adios2_remove_attribute(adios2_bool *result, adios2_io *io, const char *name) {
    return codeOf(__func__, [&] {
        required(result, "result");
        *result = toC(objectOf(io).removeAttribute(required(name, "name")));
    });
}

adios2_error adios2_remove_all_attributes(adios2_io *io) {
    return codeOf(__func__, [&] { objectOf(io).removeAllAttributes(); });
}

adios2_error adios2_attribute_name(char *name, size_t *size, const adios2_attribute *attribute) {
    return codeOf(__func__, [&] { giveText(objectOf(attribute).name(), name, size); });
}

adios2_error adios2_attribute_type(adios2_type *type, const adios2_attribute *attribute) {
    return codeOf(__func__, [&] {
        refreshStandIn(attribute);
        *required(type, "type") = toC(objectOf(attribute).type());
    });
}

adios2_error adios2_attribute_type_string(char *type, size_t *size, const adios2_attribute *attribute) {
    return codeOf(__func__, [&] { giveText(model::typeName(objectOf(attribute).type()), type, size); });
}

adios2_error adios2_attribute_size(size_t *size, const adios2_attribute *attribute) {
    return codeOf(__func__, [&] { *required(size, "size") = objectOf(attribute).count(); });
}

adios2_error adios2_attribute_is_value(adios2_bool *result, const adios2_attribute *attribute) {
    return codeOf(__func__, [&] { *required(result, "result") = toC(objectOf(attribute).isValue()); });
}

adios2_error adios2_attribute_data(void *data, size_t *size, const adios2_attribute *attribute) {
    return codeOf(__func__, [&] {
        const model::Attribute &found = objectOf(attribute);
        required(data, "data");
        *required(size, "size") = found.count();
        if (found.type() != DataType::String) {
            const size_t bytes = found.count() * model::elementSize(found.type());
            std::copy_n(static_cast<const char *>(found.data()), bytes, static_cast<char *>(data));
        } else if (found.isValue()) {
            copyWithNul(*stringsOf(found), static_cast<char *>(data));
        } else {
            for (size_t i = 0; i < found.count(); i++) {
                copyWithNul(stringsOf(found)[i], static_cast<char **>(data)[i]);
            }
        }
    });
}

adios2_error adios2_attribute_string_data(const adios2_attribute *attribute, char *data, size_t *length) {
    return codeOf(__func__, [&] {
        const model::Attribute &found = objectOf(attribute);
        if (found.type() != DataType::String || !found.isValue()) {
            throw std::invalid_argument("attribute \"" + found.name() + "\" is not a single string");
        }
        giveText(*stringsOf(found), data, length);
    });
}

adios2_error adios2_attribute_string_data_array(const adios2_attribute *attribute, char **data, size_t *lengths) {
    return codeOf(__func__, [&] {
        const model::Attribute &found = objectOf(attribute);
        if (found.type() != DataType::String || found.isValue()) {
            throw std::invalid_argument("attribute \"" + found.name() + "\" is not an array of strings");
        }
        required(lengths, "lengths");
        for (size_t i = 0; i < found.count(); i++) {
            const std::string &text = stringsOf(found)[i];
            // malloc(0) may have given null for an empty one.
            char *room = data == nullptr || text.empty() ? nullptr : required(data[i], "the room for a string");
            giveText(text, room, &lengths[i]);
        }
    });
}
