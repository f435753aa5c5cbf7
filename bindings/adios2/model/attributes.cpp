#include "attributes.h"

#include <stdexcept>

namespace paso::model {
namespace {

[[noreturn]] void refuseAttribute(const std::string &name, const std::string &problem) {
    throw std::invalid_argument("attribute \"" + name + "\": " + problem);
}

} // namespace

Attribute &Attributes::define(const std::string &name, const AttributeData &data, bool modifiable) {
    if (elementSize(data.type) == 0) {
        refuseAttribute(name, "its type must be a number, a character or a string");
    }
    if (data.elements == nullptr && data.count > 0) {
        refuseAttribute(name, "the pointer to its data is null");
    }
    const auto place = byName_.lower_bound(name);
    if (place == byName_.end() || place->first != name) {
        return insert(place, name, data, modifiable);
    }

    Attribute &attribute = *place->second;
    if (attribute.type() != data.type) {
        refuseAttribute(name, std::string("its type cannot change from ") + typeName(attribute.type()) + " to " +
                                  typeName(data.type));
    }
    if (attribute.equals(data)) {
        return attribute;
    }
    if (!attribute.modifiable_) {
        refuseAttribute(name, "it has another value already, and was not defined as modifiable");
    }
    attribute.assign(data);
    noteChange(attribute);
    return attribute;
}

void Attributes::overwrite(const char *name, const AttributeData &data) {
    const auto place = byName_.lower_bound(name);
    if (place == byName_.end() || place->first != name) {
        insert(place, name, data, true);
    } else if (!place->second->equals(data)) {
        place->second->assign(data);
        noteChange(*place->second);
    }
}

Attribute *Attributes::find(std::string_view name) const {
    const auto place = byName_.find(name);
    return place == byName_.end() ? nullptr : place->second.get();
}

std::shared_ptr<const Attribute> Attributes::remove(std::string_view name) {
    const auto place = byName_.find(name);
    if (place == byName_.end()) {
        return nullptr;
    }
    std::shared_ptr<const Attribute> removed = std::move(place->second);
    byName_.erase(place);
    byChange_.erase(removed->changedAt_);
    return removed;
}

void Attributes::clear() noexcept {
    byChange_.clear();
    byName_.clear();
}

void Attributes::appendChangedSince(std::uint64_t time, std::vector<const Attribute *> &changed) const {
    for (auto place = byChange_.upper_bound(time); place != byChange_.end(); ++place) {
        changed.push_back(place->second);
    }
}

Attribute &Attributes::insert(ByName::const_iterator place, std::string name, const AttributeData &data,
                              bool modifiable) {
    auto made = std::make_unique<Attribute>(std::move(name), data, modifiable);
    Attribute &attribute = *made;
    byName_.emplace_hint(place, attribute.name(), std::move(made));
    noteChange(attribute);
    return attribute;
}

void Attributes::noteChange(Attribute &attribute) {
    if (attribute.changedAt_ != 0) {
        byChange_.erase(attribute.changedAt_);
    }
    attribute.changedAt_ = ++clock_;
    byChange_.emplace_hint(byChange_.end(), clock_, &attribute);
}

} // namespace paso::model
