#include "attribute.h"

#include <algorithm>

#include "numbers.h"
#include "text.h"

namespace paso::model {

Attribute::Attribute(std::string name, const AttributeData &data, bool modifiable)
    : Handled(kind), name_(std::move(name)), modifiable_(modifiable) {
    assign(data);
}

const void *Attribute::data() const noexcept {
    if (type_ == DataType::String) {
        return strings_.data();
    }
    return bytes_.data();
}

const Params &Attribute::describe() const {
    if (description_.empty()) {
        description_ = {
            {"Elements", std::to_string(count_)},
            {"Type", typeName(type_)},
            {"Value", isValue_ ? formatValue(type_, data()) : "{ " + formatList(type_, data(), count_) + " }"},
        };
    }
    return description_;
}

bool Attribute::equals(const AttributeData &other) const noexcept {
    if (other.type != type_ || other.count != count_) {
        return false;
    }
    if (type_ == DataType::String) {
        return std::equal(strings_.begin(), strings_.end(), static_cast<const std::string *>(other.elements));
    }
    // The bytes find a NaN equal to itself, and the numbers pass over the padding of a long double.
    bool equal = count_ == 0 || std::memcmp(bytes_.data(), other.elements, bytes_.size()) == 0;
    withNumberType(type_, [&](auto zero) {
        const auto *mine = static_cast<const decltype(zero) *>(data());
        equal = equal || std::equal(mine, mine + count_, static_cast<const decltype(zero) *>(other.elements));
    });
    return equal;
}

void Attribute::assign(const AttributeData &data) {
    if (data.type == DataType::String) {
        const auto *strings = static_cast<const std::string *>(data.elements);
        strings_.assign(strings, strings + data.count);
    } else {
        const auto *bytes = static_cast<const unsigned char *>(data.elements);
        bytes_.assign(bytes, bytes + cellCount(1, &data.count, elementSize(data.type)));
    }
    type_ = data.type;
    count_ = data.count;
    isValue_ = data.isValue;
    description_.clear();
}

} // namespace paso::model
