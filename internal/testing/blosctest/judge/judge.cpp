// Runs C-Blosc2 for tests. A request is a line, then the bytes that it announces:
//
//   LENGTH ROUNDS THREADS expand SIZE
//   LENGTH ROUNDS THREADS compress CODEC LEVEL SHUFFLE ELEMENT BLOCKSIZE
//   LENGTH ROUNDS THREADS filters CODEC SPLIT DICTIONARY ELEMENT FILTER SETTING FILTER SETTING
//   LENGTH ROUNDS THREADS special KIND ELEMENT SIZE
//
// The answer is a line with C-Blosc2's result and the nanoseconds that the rounds took, then the bytes.
#include <blosc2.h>

#include <chrono>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

using Bytes = std::vector<char>;
using Job = std::function<int(const Bytes &, Bytes &)>;

static int number()
{
    int n;
    std::cin >> n;
    return n;
}

// compress makes the calls that ADIOS2 makes.
static Job compress()
{
    std::string codec;
    std::cin >> codec;
    int level = number(), shuffle = number(), element = number();
    blosc1_set_compressor(codec.c_str());
    blosc1_set_blocksize(number());
    return [=](const Bytes &in, Bytes &out) {
        return blosc2_compress(level, shuffle, element, in.data(), in.size(), out.data(), out.size());
    };
}

static Job filters()
{
    blosc2_cparams p = BLOSC2_CPARAMS_DEFAULTS;
    p.compcode = number();
    p.splitmode = number();
    p.use_dict = number();
    p.typesize = number();
    for (int slot = 4; slot < 6; slot++)
    {
        p.filters[slot] = number();
        p.filters_meta[slot] = number();
    }
    return [=](const Bytes &in, Bytes &out) {
        blosc2_context *context = blosc2_create_cctx(p);
        int result = blosc2_compress_ctx(context, in.data(), in.size(), out.data(), out.size());
        blosc2_free_ctx(context);
        return result;
    };
}

static Job special()
{
    blosc2_cparams p = BLOSC2_CPARAMS_DEFAULTS;
    int kind = number();
    p.typesize = number();
    int size = number();
    return [=](const Bytes &in, Bytes &out) {
        if (kind == BLOSC2_SPECIAL_VALUE)
            return blosc2_chunk_repeatval(p, size, out.data(), out.size(), in.data());
        auto make = kind == BLOSC2_SPECIAL_ZERO ? blosc2_chunk_zeros : kind == BLOSC2_SPECIAL_NAN ? blosc2_chunk_nans : blosc2_chunk_uninit;
        return make(p, size, out.data(), out.size());
    };
}

static int expand(const Bytes &in, Bytes &out) { return blosc2_decompress(in.data(), in.size(), out.data(), out.size()); }

int main()
{
    std::ios::sync_with_stdio(false);
    blosc2_init();
    std::string verb;
    Bytes in, out;
    for (int length, rounds, threads; std::cin >> length >> rounds >> threads >> verb;)
    {
        blosc2_set_nthreads(threads);
        in.resize(length);
        out.resize(verb == "expand" ? number() : length + BLOSC2_MAX_OVERHEAD);
        Job job = verb == "expand" ? expand : verb == "compress" ? compress() : verb == "filters" ? filters() : special();
        std::cin.ignore();
        std::cin.read(in.data(), length);

        int result = 0;
        auto start = std::chrono::steady_clock::now();
        while (rounds-- > 0)
            result = job(in, out);
        std::chrono::nanoseconds took = std::chrono::steady_clock::now() - start;
        std::cout << result << ' ' << took.count() << '\n';
        std::cout.write(out.data(), std::max(result, 0)).flush();
    }
    blosc2_destroy();
}
