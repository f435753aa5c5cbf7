// Names of operators, of their parameters and of those parameters' values, for AddOperation.
#pragma once

namespace adios2 {
namespace ops {

constexpr char LosslessBlosc[] = "blosc";
constexpr char LosslessBZIP2[] = "bzip2";
constexpr char LossyZFP[] = "zfp";

namespace blosc {
namespace key {
constexpr char blocksize[] = "blocksize";
constexpr char clevel[] = "clevel";
constexpr char compressor[] = "compressor";
constexpr char doshuffle[] = "doshuffle";
constexpr char nthreads[] = "nthreads";
constexpr char threshold[] = "threshold";
} // namespace key
namespace value {
constexpr char clevel_0[] = "0";
constexpr char clevel_1[] = "1";
constexpr char clevel_2[] = "2";
constexpr char clevel_3[] = "3";
constexpr char clevel_4[] = "4";
constexpr char clevel_5[] = "5";
constexpr char clevel_6[] = "6";
constexpr char clevel_7[] = "7";
constexpr char clevel_8[] = "8";
constexpr char clevel_9[] = "9";
constexpr char compressor_blosclz[] = "blosclz";
constexpr char compressor_lz4[] = "lz4";
constexpr char compressor_lz4hc[] = "lz4hc";
constexpr char compressor_snappy[] = "snappy";
constexpr char compressor_zlib[] = "zlib";
constexpr char compressor_zstd[] = "zstd";
constexpr char doshuffle_bitshuffle[] = "BLOSC_BITSHUFFLE";
constexpr char doshuffle_noshuffle[] = "BLOSC_NOSHUFFLE";
constexpr char doshuffle_shuffle[] = "BLOSC_SHUFFLE";
} // namespace value
} // namespace blosc

namespace bzip2 {
namespace key {
constexpr char blockSize100k[] = "blockSize100k";
} // namespace key
namespace value {
constexpr char blockSize100k_1[] = "1";
constexpr char blockSize100k_2[] = "2";
constexpr char blockSize100k_3[] = "3";
constexpr char blockSize100k_4[] = "4";
constexpr char blockSize100k_5[] = "5";
constexpr char blockSize100k_6[] = "6";
constexpr char blockSize100k_7[] = "7";
constexpr char blockSize100k_8[] = "8";
constexpr char blockSize100k_9[] = "9";
} // namespace value
} // namespace bzip2

namespace zfp {
namespace key {
constexpr char accuracy[] = "accuracy";
constexpr char backend[] = "backend";
constexpr char precision[] = "precision";
constexpr char rate[] = "rate";
} // namespace key
namespace value {
constexpr char backend_omp[] = "omp";
constexpr char backend_serial[] = "serial";
} // namespace value
} // namespace zfp

} // namespace ops
} // namespace adios2
