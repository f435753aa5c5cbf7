#pragma once

#include <vector>

#include "handle.h"
#include "types.h"

namespace paso::model {

// The layout of the elements of a struct variable.
class StructDefinition : public Handled, public std::enable_shared_from_this<StructDefinition> {
public:
    static constexpr Kind kind = Kind::StructDefinition;

    struct Field {
        std::string name;
        size_t offset;
        DataType type;
        size_t count;
    };

    StructDefinition(std::string name, size_t size);

    void addField(const std::string &name, size_t offset, DataType type, size_t count);
    void freeze() noexcept { frozen_ = true; }

    const std::string &name() const noexcept { return name_; }
    size_t size() const noexcept { return size_; }
    const std::vector<Field> &fields() const noexcept { return fields_; }
    // Throws if there is no such field.
    const Field &field(size_t index) const;

    // Tells whether both have the same fields, in the same order and places.
    bool hasSameFields(const StructDefinition &other) const noexcept;

private:
    std::string name_;
    size_t size_;
    std::vector<Field> fields_;
    bool frozen_ = false;
};

} // namespace paso::model
