#include "text.h"

#include <sstream>

#include "numbers.h"

namespace paso::model {
namespace {

std::string format(DataType type, const void *element, bool scientific) {
    if (type == DataType::String) {
        return '"' + *static_cast<const std::string *>(element) + '"';
    }
    std::string text;
    withNumberType(type, [&](auto number) {
        using Number = decltype(number);
        std::memcpy(&number, element, sizeof number);
        if constexpr (std::is_integral_v<Number>) {
            text = std::to_string(number);
        } else {
            std::ostringstream stream;
            if (scientific && std::is_floating_point_v<Number>) {
                stream << std::scientific;
            }
            stream << number;
            text = stream.str();
        }
    });
    return text;
}

} // namespace

std::string formatValue(DataType type, const void *element) {
    return format(type, element, true);
}

std::string formatList(DataType type, const void *elements, size_t count) {
    std::string list;
    for (size_t i = 0; i < count; i++) {
        if (i > 0) {
            list += ", ";
        }
        list += format(type, static_cast<const char *>(elements) + i * elementSize(type), false);
    }
    return list;
}

std::string lowerCase(std::string text) {
    for (char &letter : text) {
        if (letter >= 'A' && letter <= 'Z') {
            letter = static_cast<char>(letter - 'A' + 'a');
        }
    }
    return text;
}

} // namespace paso::model
