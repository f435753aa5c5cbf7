#include "struct_definition.h"

#include <algorithm>
#include <stdexcept>

namespace paso::model {

StructDefinition::StructDefinition(std::string name, size_t size)
    : Handled(kind), name_(std::move(name)), size_(size) {}

void StructDefinition::addField(const std::string &name, size_t offset, DataType type, size_t count) {
    const std::string subject = "struct \"" + name_ + "\", field \"" + name + "\": ";
    if (frozen_) {
        throw std::runtime_error(subject + "the struct is frozen or in use, and takes no more fields");
    }
    const size_t bytes = adios2::GetDataTypeSize(type);
    if (bytes == 0) {
        throw std::invalid_argument(subject + "a field must be of numbers or characters");
    }
    if (offset > size_ || count > (size_ - offset) / bytes) {
        throw std::runtime_error(subject + "it ends past the struct's " + std::to_string(size_) + " bytes");
    }
    fields_.push_back({name, offset, type, count});
}

const StructDefinition::Field &StructDefinition::field(size_t index) const {
    if (index >= fields_.size()) {
        throw std::invalid_argument("struct \"" + name_ + "\" has " + std::to_string(fields_.size()) +
                                    " fields, so there is no field " + std::to_string(index));
    }
    return fields_[index];
}

bool StructDefinition::hasSameFields(const StructDefinition &other) const noexcept {
    const auto same = [](const Field &a, const Field &b) {
        return a.name == b.name && a.offset == b.offset && a.type == b.type && a.count == b.count;
    };
    return std::equal(fields_.begin(), fields_.end(), other.fields_.begin(), other.fields_.end(), same);
}

} // namespace paso::model
