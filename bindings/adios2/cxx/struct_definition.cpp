#include "handles.h"

namespace adios2 {

StructDefinition::StructDefinition(core::StructDefinition *definition) : m_StructDefinition(definition) {}

std::string StructDefinition::StructName() const noexcept {
    const auto *layout = model::find<model::StructDefinition>(m_StructDefinition);
    return layout == nullptr ? "" : layout->name();
}

size_t StructDefinition::StructSize() const noexcept {
    const auto *layout = model::find<model::StructDefinition>(m_StructDefinition);
    return layout == nullptr ? 0 : layout->size();
}

void StructDefinition::AddField(const std::string &name, size_t offset, DataType type, size_t elements) {
    Handles::object(*this, "StructDefinition::AddField").addField(name, offset, type, elements);
}

void StructDefinition::Freeze() noexcept {
    auto *layout = model::find<model::StructDefinition>(m_StructDefinition);
    if (layout != nullptr) {
        layout->freeze();
    }
}

size_t StructDefinition::Fields() const noexcept {
    const auto *layout = model::find<model::StructDefinition>(m_StructDefinition);
    return layout == nullptr ? 0 : layout->fields().size();
}

std::string StructDefinition::Name(size_t field) const {
    return Handles::object(*this, "StructDefinition::Name").field(field).name;
}

DataType StructDefinition::Type(size_t field) const {
    return Handles::object(*this, "StructDefinition::Type").field(field).type;
}

size_t StructDefinition::Offset(size_t field) const {
    return Handles::object(*this, "StructDefinition::Offset").field(field).offset;
}

size_t StructDefinition::ElementCount(size_t field) const {
    return Handles::object(*this, "StructDefinition::ElementCount").field(field).count;
}

} // namespace adios2
