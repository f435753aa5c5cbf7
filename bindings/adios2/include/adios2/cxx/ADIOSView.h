#pragma once

namespace adios2 {

// Specialise this to let Engine::Put and Engine::Get take an array class. The specialisation is implicitly
// constructible from the array, and has data() and memory_space(). KokkosView.h is an example.
template <class Array, class... More>
class AdiosView {
public:
    AdiosView() = delete;
};

} // namespace adios2
