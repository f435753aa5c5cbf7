#pragma once

#include "Forward.h"

namespace adios2 {

// The layout of a C struct, from IO::DefineStruct.
class StructDefinition {
public:
    explicit operator bool() const { return m_StructDefinition != nullptr; }

    std::string StructName() const noexcept;
    size_t StructSize() const noexcept;

    // offset is in bytes. A field of several elements is an array. After Freeze, AddField throws.
    void AddField(const std::string &name, size_t offset, DataType type, size_t elements = 1);
    void Freeze() noexcept;

    size_t Fields() const noexcept;
    std::string Name(size_t field) const;
    DataType Type(size_t field) const;
    size_t Offset(size_t field) const;
    size_t ElementCount(size_t field) const;

private:
    friend struct detail::Handles;
    StructDefinition(core::StructDefinition *definition);

    core::StructDefinition *m_StructDefinition;
};

} // namespace adios2
