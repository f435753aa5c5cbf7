#include "types.h"

#include <limits>
#include <stdexcept>

#include "numbers.h"

namespace paso::model {

size_t elementSize(DataType type) noexcept {
    return type == DataType::String ? sizeof(std::string) : adios2::GetDataTypeSize(type);
}

bool hasOrder(DataType type) noexcept {
    return type >= DataType::Int8 && type <= DataType::LongDouble;
}

size_t cellCount(size_t axes, const size_t *extents, size_t factor) {
    size_t product = factor;
    bool overflows = false;
    for (size_t axis = 0; axis < axes; axis++) {
        if (extents[axis] == 0) {
            return 0;
        }
        overflows |= __builtin_mul_overflow(product, extents[axis], &product);
    }
    if (overflows) {
        throw std::invalid_argument("the extents " + adios2::ToString(Dims(extents, extents + axes)) +
                                    " are too large for any memory");
    }
    return product;
}

void Element::assign(DataType type, const void *element) {
    if (type == DataType::String) {
        text = *static_cast<const std::string *>(element);
    } else {
        std::memcpy(bytes, element, elementSize(type));
    }
}

Bounds emptyBounds(DataType type) {
    Bounds bounds;
    if (hasOrder(type)) {
        withNumberType(type, [&](auto zero) {
            const auto greatest = std::numeric_limits<decltype(zero)>::max();
            const auto least = std::numeric_limits<decltype(zero)>::lowest();
            bounds.min.assign(type, &greatest);
            bounds.max.assign(type, &least);
        });
    }
    return bounds;
}

} // namespace paso::model
