// Engine::Put in all its forms, and the spans that it returns.
#include "handles.h"

namespace adios2 {
namespace {

constexpr char putCall[] = "Engine::Put";

void putByName(Engine handle, const std::string &name, DataType type, const void *data, Mode launch) {
    model::Engine &engine = Handles::object(handle, putCall);
    engine.put(engine.variable(name, type), data, launch);
}

void *checkedCell(const void *handle, size_t index, size_t cellBytes) {
    const auto &span = model::resolve<model::Span>(handle, "Span::at");
    if (index >= span.size) {
        throw std::invalid_argument("Span::at: index " + std::to_string(index) + " is out of range: the span has " +
                                    std::to_string(span.size) + " elements");
    }
    return static_cast<char *>(span.data) + index * cellBytes;
}

} // namespace

template <class T>
void Engine::Put(Variable<T> variable, const T *data, Mode launch) {
    Handles::object(*this, putCall).put(Handles::object(variable, putCall), data, launch);
}

template <class T>
void Engine::Put(const std::string &name, const T *data, Mode launch) {
    putByName(*this, name, typeOf<T>, data, launch);
}

void Engine::Put(VariableNT &variable, const void *data, Mode launch) {
    Handles::object(*this, putCall).put(Handles::object(variable, putCall), data, launch);
}

// A value may be a temporary, so it is never deferred.

template <class T>
void Engine::Put(Variable<T> variable, const T &value, Mode) {
    Put(variable, &value, Mode::Sync);
}

template <class T>
void Engine::Put(const std::string &name, const T &value, Mode) {
    putByName(*this, name, typeOf<T>, &value, Mode::Sync);
}

#define DEFINE_UNTYPED_PUT(T)                                                                                          \
    void Engine::Put(VariableNT &variable, const T &value, Mode) {                                                     \
        Handles::object(*this, putCall).put(detail::variableOfType(variable, typeOf<T>, putCall), &value, Mode::Sync); \
    }
ADIOS2_FOREACH_STDTYPE_1ARG(DEFINE_UNTYPED_PUT)

template <class T>
typename Variable<T>::Span Engine::Put(Variable<T> variable) {
    return Put(variable, false, T());
}

template <class T>
typename Variable<T>::Span Engine::Put(Variable<T> variable, bool initialize, const T &value) {
    model::Engine &engine = Handles::object(*this, putCall);
    return Handles::span<T>(engine.putSpan(Handles::object(variable, putCall), initialize ? &value : nullptr));
}

// Once its step has ended, a span is empty, and indexing it throws.

template <class T>
T *detail::Span<T>::data() const noexcept {
    const auto *span = model::find<model::Span>(m_Span);
    return span == nullptr ? nullptr : static_cast<T *>(span->data);
}

template <class T>
size_t detail::Span<T>::size() const noexcept {
    const auto *span = model::find<model::Span>(m_Span);
    return span == nullptr ? 0 : span->size;
}

template <class T>
T &detail::Span<T>::operator[](size_t index) {
    return static_cast<T *>(model::resolve<model::Span>(m_Span, "Span::operator[]").data)[index];
}

template <class T>
const T &detail::Span<T>::operator[](size_t index) const {
    return static_cast<T *>(model::resolve<model::Span>(m_Span, "Span::operator[]").data)[index];
}

template <class T>
T &detail::Span<T>::at(size_t index) {
    return *static_cast<T *>(checkedCell(m_Span, index, sizeof(T)));
}

template <class T>
const T &detail::Span<T>::at(size_t index) const {
    return *static_cast<T *>(checkedCell(m_Span, index, sizeof(T)));
}

#define INSTANTIATE_PUT(T)                                                                                             \
    template void Engine::Put(Variable<T>, const T *, Mode);                                                           \
    template void Engine::Put(Variable<T>, const T &, Mode);                                                           \
    template void Engine::Put(const std::string &, const T *, Mode);                                                   \
    template void Engine::Put(const std::string &, const T &, Mode);
ADIOS2_FOREACH_TYPE_1ARG(INSTANTIATE_PUT)

#define INSTANTIATE_SPAN(T)                                                                                            \
    template class detail::Span<T>;                                                                                    \
    template Variable<T>::Span Engine::Put(Variable<T>);                                                               \
    template Variable<T>::Span Engine::Put(Variable<T>, bool, const T &);
ADIOS2_FOREACH_PRIMITIVE_TYPE_1ARG(INSTANTIATE_SPAN)

} // namespace adios2
