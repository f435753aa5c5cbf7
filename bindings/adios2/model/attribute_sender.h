#pragma once

#include <vector>

#include "attributes.h"

namespace paso::model {

// Passes a writer the attributes that have changed, in one batch a step.
class AttributeSender {
public:
    // Keeps an attribute that was removed from the IO before it was sent. ADIOS2 stores those too.
    void keepIfUnsent(const std::shared_ptr<const Attribute> &attribute);
    bool hasUnsent(const Attributes &attributes) const;

    // Returns the reason if libpaso has refused one, and then the others are still sent.
    std::string send(paso_dataset writer, const Attributes &attributes);

private:
    void fillBatch();

    std::uint64_t sentUntil_ = 0;
    std::map<std::string, std::shared_ptr<const Attribute>> removed_;
    // These keep their memory from step to step.
    std::vector<const Attribute *> changed_;
    std::vector<paso_attribute> batch_;
    std::vector<const char *> texts_;
};

} // namespace paso::model
