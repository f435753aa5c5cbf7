#pragma once

#include "Forward.h"

namespace adios2 {

// A named value or list of values that describes a dataset or one of its variables.
template <class T>
class Attribute {
public:
    Attribute() = default;
    explicit operator bool() const noexcept;

    std::string Name() const;
    std::string Type() const;

    // A single value comes as a list of one. IsValue tells it from an array of one.
    std::vector<T> Data() const;
    bool IsValue() const;

private:
    friend struct detail::Handles;
    using Target = core::Attribute<typename TypeInfo<T>::IOType>;
    Attribute(Target *attribute);

    Target *m_Attribute = nullptr;
};

template <class T>
std::string ToString(const Attribute<T> &attribute);

} // namespace adios2
