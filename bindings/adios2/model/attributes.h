#pragma once

#include <map>
#include <string_view>

#include "attribute.h"

namespace paso::model {

// The attributes of an IO, by name and in the order of their changes.
class Attributes {
public:
    using ByName = std::map<std::string_view, std::unique_ptr<Attribute>>;

    // Is DefineAttribute: one that exists keeps its type, and its value too unless it is modifiable.
    Attribute &define(const std::string &name, const AttributeData &data, bool modifiable);
    // Sets an attribute to what a dataset has, whatever it was.
    void overwrite(const char *name, const AttributeData &data);

    Attribute *find(std::string_view name) const;
    const ByName &byName() const noexcept { return byName_; }

    // Takes an attribute out, and returns it. That is null if there is none.
    std::shared_ptr<const Attribute> remove(std::string_view name);
    void clear() noexcept;

    // Each change advances the clock, which starts at 0.
    std::uint64_t clock() const noexcept { return clock_; }
    static bool hasChangedSince(const Attribute &attribute, std::uint64_t time) { return attribute.changedAt_ > time; }
    // Appends those that have changed since a time. The others cost nothing.
    void appendChangedSince(std::uint64_t time, std::vector<const Attribute *> &changed) const;

private:
    Attribute &insert(ByName::const_iterator place, std::string name, const AttributeData &data, bool modifiable);
    void noteChange(Attribute &attribute);

    ByName byName_;
    std::map<std::uint64_t, const Attribute *> byChange_;
    std::uint64_t clock_ = 0;
};

} // namespace paso::model
