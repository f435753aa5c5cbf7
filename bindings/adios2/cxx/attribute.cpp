#include "handles.h"

namespace adios2 {

template <class T>
Attribute<T>::Attribute(Target *attribute) : m_Attribute(attribute) {}

template <class T>
Attribute<T>::operator bool() const noexcept {
    return model::find<model::Attribute>(m_Attribute) != nullptr;
}

template <class T>
std::string Attribute<T>::Name() const {
    return model::resolve<model::Attribute>(m_Attribute, "Attribute::Name").name();
}

template <class T>
std::string Attribute<T>::Type() const {
    return ToString(model::resolve<model::Attribute>(m_Attribute, "Attribute::Type").type());
}

template <class T>
std::vector<T> Attribute<T>::Data() const {
    return detail::elementsOf<T>(model::resolve<model::Attribute>(m_Attribute, "Attribute::Data"));
}

template <class T>
bool Attribute<T>::IsValue() const {
    return model::resolve<model::Attribute>(m_Attribute, "Attribute::IsValue").isValue();
}

template <class T>
std::string ToString(const Attribute<T> &attribute) {
    return detail::describe("Attribute", attribute.Type(), attribute.Name());
}

#define INSTANTIATE_ATTRIBUTE(T)                                                                                       \
    template class Attribute<T>;                                                                                       \
    template std::string ToString(const Attribute<T> &);
ADIOS2_FOREACH_TYPE_1ARG(INSTANTIATE_ATTRIBUTE)

} // namespace adios2
