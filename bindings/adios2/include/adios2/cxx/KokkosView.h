// Include this to pass a Kokkos::View to Engine::Put and Engine::Get.
#pragma once

#include <Kokkos_Core.hpp>

#include "ADIOSView.h"
#include "adios2/common/ADIOSTypes.h"

namespace adios2 {

template <class Data, class... Properties>
class AdiosView<Kokkos::View<Data, Properties...>> {
    using View = Kokkos::View<Data, Properties...>;
    using Element = typename View::value_type;

public:
    AdiosView(const View &view) : m_Data(view.data()) {}

    Element *data() const { return m_Data; }

    MemorySpace memory_space() const {
        const bool onHost = std::is_same<typename View::memory_space, Kokkos::HostSpace>::value;
        return onHost ? MemorySpace::Host : MemorySpace::GPU;
    }

    ArrayOrdering layout() const {
        const bool firstAxisFastest = std::is_same<typename View::array_layout, Kokkos::LayoutLeft>::value;
        return firstAxisFastest ? ArrayOrdering::ColumnMajor : ArrayOrdering::RowMajor;
    }

private:
    Element *m_Data;
};

} // namespace adios2
