#pragma once

#include <iterator>

#include "Forward.h"

namespace adios2 {
namespace detail {

// A block in the writer's own buffer, which the program fills in place until EndStep. Programs call it
// Variable<T>::Span.
template <class T>
class Span {
public:
    // The signatures are those that ADIOS2's library exports, which is why none is const.
    class iterator {
    public:
        using iterator_category = std::forward_iterator_tag;
        using difference_type = std::ptrdiff_t;
        using value_type = T;
        using pointer = T *;
        using reference = T &;

        iterator(T *cell) : m_Cell(cell) {}

        T &operator*() { return *m_Cell; }
        T *operator->() { return m_Cell; }
        iterator operator++() { return ++m_Cell; }
        iterator operator++(int) { return m_Cell++; }
        bool operator==(const iterator &other) { return m_Cell == other.m_Cell; }
        bool operator!=(const iterator &other) { return m_Cell != other.m_Cell; }

    private:
        T *m_Cell;
    };

    Span(Span &&) = default;
    Span &operator=(Span &&) = default;

    T *data() const noexcept;
    size_t size() const noexcept;
    iterator begin() noexcept { return data(); }
    iterator end() noexcept { return data() + size(); }

    T &operator[](size_t index);
    const T &operator[](size_t index) const;

    // As [], but an index past the end throws std::invalid_argument.
    T &at(size_t index);
    const T &at(size_t index) const;

private:
    friend struct Handles;
    using Target = core::Span<typename TypeInfo<T>::IOType>;
    Span(Target *span) : m_Span(span) {}

    Target *m_Span;
};

} // namespace detail
} // namespace adios2
