// Handles: what a program holds in place of a pointer to an object of the model.
//
// Programs keep copies of an Engine or a Variable after its object is gone. A handle is a slot
// in a table and that slot's generation, so a stale one is found out, and the slot is used again.
#pragma once

#include <cstdint>

namespace paso::model {

// A Handle has the size of a pointer, and is never dereferenced. Null is no object.
using Handle = void *;

enum class Kind : std::uint8_t {
    Adios,
    IO,
    Variable,
    Attribute,
    Engine,
    Span,
    Loan,
    Operator,
    StructDefinition,
    Group
};

// Handled gives an object a handle for as long as it lives.
class Handled {
public:
    Handled(const Handled &) = delete;
    Handled &operator=(const Handled &) = delete;

    Handle handle() const noexcept { return handle_; }

protected:
    explicit Handled(Kind kind);
    ~Handled();

private:
    Handle handle_;
};

Handled *findHandled(const void *handle, Kind kind) noexcept;
[[noreturn]] void throwBadHandle(const void *handle, Kind kind, const char *call);

// Returns the object of a handle, or null if the handle is null, stale or of another kind.
template <class Object>
Object *find(const void *handle) noexcept {
    return static_cast<Object *>(findHandled(handle, Object::kind));
}

// Is find, but throws std::invalid_argument in place of null. call is as in "Engine::Put".
template <class Object>
Object &resolve(const void *handle, const char *call) {
    Object *object = find<Object>(handle);
    if (object == nullptr) {
        throwBadHandle(handle, Object::kind, call);
    }
    return *object;
}

// Returns the handle of an object, or null, as the pointer type that an interface stores.
template <class Opaque>
Opaque *handleOf(const Handled *object) noexcept {
    return object == nullptr ? nullptr : static_cast<Opaque *>(object->handle());
}

} // namespace paso::model
