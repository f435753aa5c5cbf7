// Lets a test use libzfp. A request on standard input is a line
//
//     OPERATION TYPE LIMIT VALUE BYTES AXES EXTENT...
//
// and then BYTES bytes. The operation is "encode" or "decode", the type and the limit are package
// zfp's numbers, and the fastest extent comes first. The answer is a line with the size of the
// result and the nanoseconds of CPU time that libzfp took, and then the result.
#include <zfp.h>

#include <cstdio>
#include <ctime>
#include <vector>

static long long now() {
    timespec t;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &t);
    return t.tv_sec * 1000000000LL + t.tv_nsec;
}

int main() {
    char operation[8];
    int type, limit, axes;
    double value;
    size_t size;
    while (scanf("%7s %d %d %lf %zu %d", operation, &type, &limit, &value, &size, &axes) == 6) {
        size_t n[4] = {};
        for (int i = 0; i < axes; i++)
            if (scanf("%zu", &n[i]) != 1) return 1;
        getchar();
        std::vector<char> in(size + 8);
        if (fread(in.data(), 1, size, stdin) != size) return 1;

        const zfp_type types[] = {zfp_type_int32, zfp_type_int64, zfp_type_float, zfp_type_double};
        zfp_field *field = zfp_field_4d(nullptr, types[type], n[0], n[1], n[2], n[3]); // 0 is no axis
        zfp_stream *stream = zfp_stream_open(nullptr);
        if (limit == 0) zfp_stream_set_accuracy(stream, value);
        if (limit == 1) zfp_stream_set_rate(stream, value, types[type], axes, 0);
        if (limit == 2) zfp_stream_set_precision(stream, value);

        bool encode = operation[0] == 'e';
        std::vector<char> out(encode ? zfp_stream_maximum_size(stream, field)
                                     : zfp_field_size(field, nullptr) * zfp_type_size(types[type]));
        std::vector<char> &values = encode ? in : out, &packed = encode ? out : in;
        bitstream *bits = stream_open(packed.data(), packed.size());
        zfp_field_set_pointer(field, values.data());
        zfp_stream_set_bit_stream(stream, bits);
        long long start = now();
        size_t used = encode ? zfp_compress(stream, field) : zfp_decompress(stream, field);
        long long took = now() - start;
        if (used == 0) return 1;
        if (encode) out.resize(used);

        printf("%zu %lld\n", out.size(), took);
        fwrite(out.data(), 1, out.size(), stdout);
        fflush(stdout);
        stream_close(bits);
        zfp_stream_close(stream);
        zfp_field_free(field);
    }
}
