#pragma once

#include <vector>

#include "handle.h"
#include "types.h"

namespace paso::model {

// The elements of an attribute, in their owner's memory.
struct AttributeData {
    DataType type;
    const void *elements;
    size_t count;
    bool isValue; // It tells a single value from a list of one.
};

// A small named value, or a list of them.
class Attribute : public Handled {
public:
    static constexpr Kind kind = Kind::Attribute;

    Attribute(std::string name, const AttributeData &data, bool modifiable);

    const std::string &name() const noexcept { return name_; }
    DataType type() const noexcept { return type_; }
    bool isValue() const noexcept { return isValue_; }
    size_t count() const noexcept { return count_; }
    // Returns the count elements, which last until the attribute changes.
    const void *data() const noexcept;

    // Returns its entry in AvailableAttributes.
    const Params &describe() const;

private:
    friend class Attributes;

    bool equals(const AttributeData &data) const noexcept;
    void assign(const AttributeData &data);

    std::string name_;
    DataType type_ = DataType::None;
    bool isValue_ = false;
    size_t count_ = 0;
    std::vector<unsigned char> bytes_;
    std::vector<std::string> strings_;
    bool modifiable_;
    std::uint64_t changedAt_ = 0;
    mutable Params description_;
};

} // namespace paso::model
