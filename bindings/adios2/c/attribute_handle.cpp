#include "attribute_handle.h"

#include <algorithm>
#include <list>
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

// A stand-in is never freed, so that a stale handle stays safe. Once a name has this many, the oldest
// stale one is used again, or a program that opens file after file would grow without end.
constexpr size_t standInsPerName = 16;

struct StandIns {
    std::mutex mutex;
    std::unordered_map<std::string, std::list<StandIn>> byName; // The oldest comes first.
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

StandIn &takeStandIn(StandIns &all, const std::string &name) {
    std::list<StandIn> &named = all.byName[name];
    const auto stale = named.size() < standInsPerName ? named.end() : std::find_if(named.begin(), named.end(), isStale);
    if (stale == named.end()) {
        StandIn &added = named.emplace_back();
        all.byAddress[&added] = &added;
        return added;
    }
    all.byAttribute.erase(stale->attribute);
    named.splice(named.end(), named, stale);
    return *stale;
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
        standIn = &takeStandIn(all, attribute->name());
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
