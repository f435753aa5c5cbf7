#include "attribute_sender.h"

#include "library.h"

namespace paso::model {

void AttributeSender::keepIfUnsent(const std::shared_ptr<const Attribute> &attribute) {
    if (Attributes::hasChangedSince(*attribute, sentUntil_)) {
        removed_[attribute->name()] = attribute;
    }
}

bool AttributeSender::hasUnsent(const Attributes &attributes) const {
    return attributes.clock() > sentUntil_;
}

std::string AttributeSender::send(paso_dataset writer, const Attributes &attributes) {
    if (!hasUnsent(attributes)) {
        return {};
    }
    changed_.clear();
    for (const auto &[name, attribute] : removed_) {
        if (attributes.find(name) == nullptr) {
            changed_.push_back(attribute.get());
        }
    }
    attributes.appendChangedSince(sentUntil_, changed_);
    fillBatch();

    std::string refusal;
    if (paso_set_attributes(writer, batch_.data(), batch_.size()) != PASO_OK) {
        for (const paso_attribute &attribute : batch_) {
            if (paso_set_attributes(writer, &attribute, 1) != PASO_OK && refusal.empty()) {
                refusal = paso_error();
            }
        }
    }
    sentUntil_ = attributes.clock();
    removed_.clear();
    return refusal;
}

void AttributeSender::fillBatch() {
    texts_.clear();
    for (const Attribute *attribute : changed_) {
        if (attribute->type() == DataType::String) {
            const auto *strings = static_cast<const std::string *>(attribute->data());
            for (size_t i = 0; i < attribute->count(); i++) {
                texts_.push_back(strings[i].c_str());
            }
        }
    }

    batch_.clear();
    const char *const *texts = texts_.data();
    for (const Attribute *attribute : changed_) {
        paso_attribute &entry = batch_.emplace_back();
        entry.name = attribute->name().c_str();
        entry.type = toPaso(attribute->type());
        entry.is_list = !attribute->isValue();
        entry.count = attribute->count();
        entry.data = attribute->data();
        if (attribute->type() == DataType::String) {
            entry.data = texts;
            texts += attribute->count();
        }
    }
}

} // namespace paso::model
