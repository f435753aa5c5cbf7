/* Printing elements, names and attributes. */
#include "scenario.h"

#include <inttypes.h>
#include <stdlib.h>

size_t element_size(adios2_type type) {
    switch (type) {
    case adios2_type_int8_t:
    case adios2_type_uint8_t:
        return 1;
    case adios2_type_int16_t:
    case adios2_type_uint16_t:
        return 2;
    case adios2_type_int32_t:
    case adios2_type_uint32_t:
    case adios2_type_float:
        return 4;
    case adios2_type_long_double:
        return sizeof(long double);
    case adios2_type_double_complex:
        return 16;
    default:
        return 8;
    }
}

static void say_element(adios2_type type, const void *data, size_t i) {
    switch (type) {
    case adios2_type_int8_t:
        say(" %d", ((const int8_t *)data)[i]);
        break;
    case adios2_type_int16_t:
        say(" %d", ((const int16_t *)data)[i]);
        break;
    case adios2_type_int32_t:
        say(" %" PRId32, ((const int32_t *)data)[i]);
        break;
    case adios2_type_int64_t:
        say(" %" PRId64, ((const int64_t *)data)[i]);
        break;
    case adios2_type_uint8_t:
        say(" %u", ((const uint8_t *)data)[i]);
        break;
    case adios2_type_uint16_t:
        say(" %u", ((const uint16_t *)data)[i]);
        break;
    case adios2_type_uint32_t:
        say(" %" PRIu32, ((const uint32_t *)data)[i]);
        break;
    case adios2_type_uint64_t:
        say(" %" PRIu64, ((const uint64_t *)data)[i]);
        break;
    case adios2_type_float:
        say(" %.9g", ((const float *)data)[i]);
        break;
    case adios2_type_double:
        say(" %.17g", ((const double *)data)[i]);
        break;
    case adios2_type_long_double:
        say(" %.21Lg", ((const long double *)data)[i]);
        break;
    case adios2_type_float_complex:
        say(" %g%+gi", ((const float *)data)[2 * i], ((const float *)data)[2 * i + 1]);
        break;
    case adios2_type_double_complex:
        say(" %g%+gi", ((const double *)data)[2 * i], ((const double *)data)[2 * i + 1]);
        break;
    default:
        must(0, "printing an element of that type");
    }
}

void say_elements(const char *label, adios2_type type, const void *data, size_t count) {
    say("  %s:", label);
    for (size_t i = 0; i < count; i++) {
        say_element(type, data, i);
    }
    say("\n");
}

void say_extents(const char *label, const size_t *extents, size_t axes) {
    say("  %s:%s", label, extents ? "" : " none");
    for (size_t axis = 0; extents && axis < axes; axis++) {
        say(" %zu", extents[axis]);
    }
    say("\n");
}

void say_names(const char *label, char **names, size_t count) {
    say("%s:", label);
    for (size_t i = 0; i < count; i++) {
        say(" '%s'", names[i]);
        free(names[i]);
    }
    free(names);
    say("\n");
}

/* Each buffer has exactly the room that the call may use, so that a sanitizer sees a byte too many. */
static void say_string(const adios2_attribute *attribute) {
    size_t length, count;
    MUST(adios2_attribute_string_data(attribute, NULL, &length));
    char *text = malloc(length);
    MUST(adios2_attribute_string_data(attribute, text, &length));
    char *terminated = malloc(length + 1);
    MUST(adios2_attribute_data(terminated, &count, attribute));
    say("  '%.*s' and %zu of '%s'\n", (int)length, text, count, terminated);
    free(terminated);
    free(text);
}

static void say_strings(const adios2_attribute *attribute, size_t count) {
    size_t lengths[count];
    char *texts[count];
    char *terminated[count];
    MUST(adios2_attribute_string_data_array(attribute, NULL, lengths));
    for (size_t i = 0; i < count; i++) {
        texts[i] = malloc(lengths[i]);
        terminated[i] = malloc(lengths[i] + 1);
    }
    MUST(adios2_attribute_string_data_array(attribute, texts, lengths));
    MUST(adios2_attribute_data(terminated, &count, attribute));
    for (size_t i = 0; i < count; i++) {
        say("  '%.*s' and '%s'\n", (int)lengths[i], texts[i], terminated[i]);
        free(terminated[i]);
        free(texts[i]);
    }
}

void say_attribute(const adios2_attribute *attribute) {
    char name[64] = {0};
    char type_name[32] = {0};
    size_t length, count;
    adios2_type type;
    adios2_bool is_value;
    MUST(adios2_attribute_name(name, &length, attribute));
    MUST(adios2_attribute_type_string(type_name, &length, attribute));
    MUST(adios2_attribute_type(&type, attribute));
    MUST(adios2_attribute_is_value(&is_value, attribute));
    MUST(adios2_attribute_size(&count, attribute));
    say("attribute %s: %zu of %s (%d), value %d\n", name, count, type_name, (int)type, (int)is_value);

    if (type == adios2_type_string && is_value) {
        say_string(attribute);
    } else if (type == adios2_type_string) {
        say_strings(attribute, count);
    } else if (type != adios2_type_float_complex && type != adios2_type_double_complex) {
        /* Of those two, ADIOS2's adios2_attribute_data copies nothing. */
        void *data = malloc(count * element_size(type));
        MUST(adios2_attribute_data(data, &count, attribute));
        say_elements("data", type, data, count);
        free(data);
    }
}
