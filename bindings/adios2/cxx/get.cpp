// Engine::Get in all its forms.
#include "handles.h"

namespace adios2 {
namespace {

constexpr char getCall[] = "Engine::Get";

template <class T>
Variable<T> variableNamed(Engine engine, const std::string &name) {
    return Handles::variable<T>(&Handles::object(engine, getCall).variable(name, typeOf<T>));
}

template <class T>
Variable<T> withType(VariableNT variable) {
    return Handles::variable<T>(&detail::variableOfType(variable, typeOf<T>, getCall));
}

} // namespace

template <class T>
void Engine::Get(Variable<T> variable, T *data, Mode launch) {
    Handles::object(*this, getCall).get(Handles::object(variable, getCall), data, launch);
}

// Programs count on a single value being there at once, whatever the mode.
template <class T>
void Engine::Get(Variable<T> variable, T &value, Mode) {
    Handles::object(*this, getCall).getValue(Handles::object(variable, getCall), &value);
}

template <class T>
void Engine::Get(Variable<T> variable, std::vector<T> &data, Mode launch) {
    data.resize(Handles::object(variable, getCall).selectionSize());
    Get(variable, data.data(), launch);
}

template <class T>
void Engine::Get(const std::string &name, T *data, Mode launch) {
    Get(variableNamed<T>(*this, name), data, launch);
}

template <class T>
void Engine::Get(const std::string &name, T &value, Mode launch) {
    Get(variableNamed<T>(*this, name), value, launch);
}

template <class T>
void Engine::Get(const std::string &name, std::vector<T> &data, Mode launch) {
    Get(variableNamed<T>(*this, name), data, launch);
}

template <class T>
void Engine::Get(Variable<T> variable, T *data, const Selection &selection, Mode launch) {
    Handles::object(*this, getCall).get(Handles::object(variable, getCall), Handles::object(selection), data, launch);
}

template <class T>
void Engine::Get(Variable<T> variable, std::vector<T> &data, const Selection &selection, Mode launch) {
    data.resize(Handles::object(variable, getCall).selectionSize(Handles::object(selection)));
    Get(variable, data.data(), selection, launch);
}

template <class T>
void Engine::Get(Variable<T> variable, T **data) const {
    if (data == nullptr) {
        throw std::invalid_argument("Engine::Get: the place for the block's address is null");
    }
    const void *cells = Handles::object(*this, getCall).lastBlockData(Handles::object(variable, getCall));
    *data = static_cast<T *>(const_cast<void *>(cells));
}

template <class T>
void Engine::Get(Variable<T> variable, typename Variable<T>::Info &block, Mode launch) {
    model::Engine &reader = Handles::object(*this, getCall);
    Handles::setLoan(block, reader.borrowSelectedBlock(Handles::object(variable, getCall), launch));
}

template <class T>
void Engine::Get(const std::string &name, typename Variable<T>::Info &block, Mode launch) {
    Get(variableNamed<T>(*this, name), block, launch);
}

void Engine::Get(VariableNT &variable, void *data, Mode launch) {
    Handles::object(*this, getCall).get(Handles::object(variable, getCall), data, launch);
}

#define DEFINE_UNTYPED_GET(T)                                                                                          \
    void Engine::Get(VariableNT &variable, T &value, Mode launch) {                                                    \
        Get(withType<T>(variable), value, launch);                                                                     \
    }                                                                                                                  \
    void Engine::Get(VariableNT &variable, std::vector<T> &data, Mode launch) {                                        \
        Get(withType<T>(variable), data, launch);                                                                      \
    }
ADIOS2_FOREACH_STDTYPE_1ARG(DEFINE_UNTYPED_GET)

#define INSTANTIATE_GET(T)                                                                                             \
    template void Engine::Get(Variable<T>, T *, Mode);                                                                 \
    template void Engine::Get(Variable<T>, T &, Mode);                                                                 \
    template void Engine::Get(Variable<T>, std::vector<T> &, Mode);                                                    \
    template void Engine::Get<T>(const std::string &, T *, Mode);                                                      \
    template void Engine::Get<T>(const std::string &, T &, Mode);                                                      \
    template void Engine::Get<T>(const std::string &, std::vector<T> &, Mode);                                         \
    template void Engine::Get(Variable<T>, T *, const Selection &, Mode);                                              \
    template void Engine::Get(Variable<T>, std::vector<T> &, const Selection &, Mode);                                 \
    template void Engine::Get(Variable<T>, T **) const;                                                                \
    template void Engine::Get(Variable<T>, Variable<T>::Info &, Mode);                                                 \
    template void Engine::Get<T>(const std::string &, Variable<T>::Info &, Mode);
ADIOS2_FOREACH_TYPE_1ARG(INSTANTIATE_GET)

} // namespace adios2
