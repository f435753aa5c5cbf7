#include "handle.h"

#include <atomic>
#include <mutex>
#include <stdexcept>
#include <string>

namespace paso::model {
namespace {

// A handle has a slot's number in its low half, and that slot's generation in its high half.
static_assert(sizeof(Handle) == sizeof(std::uint64_t), "handles need pointers of 64 bits");
constexpr int generationShift = 32;

struct Slot {
    std::atomic<std::uint32_t> generation{1}; // It is never 0, so no handle is null.
    std::uint32_t nextFree = 0;
    Kind kind = Kind::Adios;
    Handled *object = nullptr;
};

// Pages never move and are never freed. So a search takes no lock, and works in a program's static destructors too.
constexpr std::uint32_t slotsPerPage = 1 << 12;
constexpr std::uint32_t maxPages = 1 << 16;
constexpr std::uint32_t noSlot = UINT32_MAX;
std::atomic<Slot *> pages[maxPages];

std::mutex freeSlotsMutex;
std::uint32_t firstFree = noSlot;
std::uint32_t slotsMade = 0;

Slot &slotAt(std::uint32_t number) {
    return pages[number / slotsPerPage].load(std::memory_order_acquire)[number % slotsPerPage];
}

std::uint32_t slotNumber(const void *handle) {
    return static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(handle));
}

std::uint32_t takeSlot() {
    const std::lock_guard lock(freeSlotsMutex);
    if (firstFree != noSlot) {
        const std::uint32_t number = firstFree;
        firstFree = slotAt(number).nextFree;
        return number;
    }
    if (slotsMade == maxPages * slotsPerPage) {
        throw std::length_error("the program has more than 268 million variables and attributes");
    }
    if (slotsMade % slotsPerPage == 0) {
        pages[slotsMade / slotsPerPage].store(new Slot[slotsPerPage], std::memory_order_release);
    }
    return slotsMade++;
}

struct Wording {
    const char *noun;
    const char *whyGone;
};

Wording wordingOf(Kind kind) {
    switch (kind) {
    case Kind::Adios:
        return {"ADIOS object", "it was finalized"};
    case Kind::IO:
        return {"IO", "it was removed, or its ADIOS object is gone"};
    case Kind::Variable:
        return {"variable", "it was removed, its reader was closed, or its IO is gone"};
    case Kind::Attribute:
        return {"attribute", "it was removed, or its IO is gone"};
    case Kind::Engine:
        return {"engine", "it was closed, or its IO is gone"};
    case Kind::Span:
        return {"span", "its step has ended"};
    case Kind::Loan:
        return {"block", "its engines were closed"};
    case Kind::Operator:
        return {"operator", "it was removed, or its variable or ADIOS object is gone"};
    case Kind::StructDefinition:
        return {"struct definition", "its IO is gone"};
    case Kind::Group:
        return {"group", "its IO is gone"};
    }
    return {"object", "it is gone"};
}

} // namespace

Handled::Handled(Kind kind) {
    const std::uint32_t number = takeSlot();
    Slot &slot = slotAt(number);
    slot.kind = kind;
    slot.object = this;
    handle_ = reinterpret_cast<Handle>(std::uintptr_t{slot.generation.load()} << generationShift | number);
}

Handled::~Handled() {
    const std::uint32_t number = slotNumber(handle_);
    Slot &slot = slotAt(number);
    // ADIOS2's Fortran library takes a negative handle for none.
    const std::uint32_t next = (slot.generation.load() + 1) & INT32_MAX;
    slot.generation.store(next == 0 ? 1 : next, std::memory_order_release);
    slot.object = nullptr;

    const std::lock_guard lock(freeSlotsMutex);
    slot.nextFree = firstFree;
    firstFree = number;
}

Handled *findHandled(const void *handle, Kind kind) noexcept {
    const std::uint32_t number = slotNumber(handle);
    const std::uint32_t page = number / slotsPerPage;
    if (page >= maxPages || pages[page].load(std::memory_order_acquire) == nullptr) {
        return nullptr;
    }
    const Slot &slot = slotAt(number);
    const std::uintptr_t generation = reinterpret_cast<std::uintptr_t>(handle) >> generationShift;
    if (slot.generation.load(std::memory_order_acquire) != generation || slot.kind != kind) {
        return nullptr;
    }
    return slot.object;
}

void throwBadHandle(const void *handle, Kind kind, const char *call) {
    const Wording wording = wordingOf(kind);
    const std::string subject = std::string(call) + ": the " + wording.noun;
    if (handle == nullptr) {
        throw std::invalid_argument(subject + " is null");
    }
    throw std::invalid_argument(subject + " is no longer valid: " + wording.whyGone);
}

} // namespace paso::model
