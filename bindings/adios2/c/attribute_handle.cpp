#include "attribute_handle.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>
#include <unordered_map>

namespace capi {
namespace {

// Where ADIOS2 2.12's core::Attribute<std::string> has its m_DataArray: after a pointer to
// virtual functions, the name, and a word each for the type, the count and two flags.
constexpr size_t stringsOffset = sizeof(void *) + sizeof(std::string) + 3 * sizeof(size_t);

struct StandIn {
    model::Handle attribute = nullptr;
    char unused[stringsOffset - sizeof(model::Handle)] = {};
    std::vector<std::string> strings;
};

static_assert(offsetof(StandIn, strings) == stringsOffset);

// No address is used twice, so a stale handle stays stale. Once all stand-ins of a group are
// stale, its memory goes back to the system, and reads as zeros from then on.
using StandInGroup = std::array<StandIn, 128>;

struct StandIns {
    std::mutex mutex;
    std::vector<StandInGroup *> groups;
    size_t unusedInLastGroup = 0;
    std::unordered_map<model::Handle, StandIn *> byAttribute;
    std::unordered_map<const void *, StandIn *> byAddress;
};

// They outlive the program's static destructors, which may still call.
StandIns &standIns() {
    static StandIns *const all = new StandIns;
    return *all;
}

bool isStale(const StandIn &standIn) {
    return model::find<model::Attribute>(standIn.attribute) == nullptr;
}

void releaseStaleGroups(StandIns &all) {
    const auto isInUse = [](const StandInGroup *group) { return !std::all_of(group->begin(), group->end(), isStale); };
    const auto firstStale = std::partition(all.groups.begin(), all.groups.end(), isInUse);
    for (auto group = firstStale; group != all.groups.end(); ++group) {
        for (const StandIn &standIn : **group) {
            all.byAttribute.erase(standIn.attribute);
            all.byAddress.erase(&standIn);
        }
        std::destroy_at(*group);
        madvise(*group, sizeof(StandInGroup), MADV_DONTNEED);
    }
    all.groups.erase(firstStale, all.groups.end());
}

StandIn &newStandIn(StandIns &all) {
    if (all.unusedInLastGroup == 0) {
        releaseStaleGroups(all);
        void *memory = mmap(nullptr, sizeof(StandInGroup), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED) {
            throw std::bad_alloc();
        }
        all.groups.push_back(new (memory) StandInGroup);
        all.unusedInLastGroup = all.groups.back()->size();
    }
    StandIn &standIn = (*all.groups.back())[--all.unusedInLastGroup];
    all.byAddress[&standIn] = &standIn;
    return standIn;
}

} // namespace

adios2_attribute *attributeHandle(const model::Attribute *attribute) {
    if (attribute == nullptr || attribute->type() != model::DataType::String) {
        return model::handleOf<adios2_attribute>(attribute);
    }
    StandIns &all = standIns();
    const std::lock_guard lock(all.mutex);
    StandIn *&standIn = all.byAttribute[attribute->handle()];
    if (standIn == nullptr) {
        standIn = &newStandIn(all);
        standIn->attribute = attribute->handle();
    }
    return reinterpret_cast<adios2_attribute *>(standIn);
}

model::Attribute &objectOf(const adios2_attribute *handle) {
    if (model::Attribute *attribute = model::find<model::Attribute>(handle)) {
        return *attribute;
    }
    StandIns &all = standIns();
    const std::lock_guard lock(all.mutex);
    const auto place = all.byAddress.find(handle);
    const void *modelHandle =
        place == all.byAddress.end() ? static_cast<const void *>(handle) : place->second->attribute;
    return model::resolve<model::Attribute>(modelHandle, badHandle);
}

void refreshStandIn(const adios2_attribute *handle) {
    const model::Attribute &attribute = objectOf(handle);
    if (attribute.type() != model::DataType::String) {
        return;
    }
    StandIns &all = standIns();
    const std::lock_guard lock(all.mutex);
    const auto place = all.byAddress.find(handle);
    if (place == all.byAddress.end()) {
        return;
    }

    // Fortran takes as many strings as there were when it inquired, and copies each into room of a fixed size.
    std::vector<std::string> &strings = place->second->strings;
    strings.resize(std::max(strings.size(), attribute.count()));
    const auto *values = static_cast<const std::string *>(attribute.data());
    for (size_t i = 0; i < strings.size(); i++) {
        const std::string_view value = i < attribute.count() ? values[i] : std::string_view();
        const std::string_view fitting = value.substr(0, adios2_string_array_element_max_size);
        // Another thread may be reading one that has not changed.
        if (strings[i] != fitting) {
            strings[i] = fitting;
        }
    }
}

} // namespace capi
