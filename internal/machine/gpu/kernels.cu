// The kernels of package gpu, for CUDA and HIP. They use no header, so that HIP
// can compile them at run time. launch.go has their arguments' layouts in Go.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;

enum { THREADS = 256, LOOPS = 6, SHARE = 8, SECTOR = 32 };

// Loops is nested loops, innermost first, with fewer than 2^31 turns in all.
// Dividing by a count is a multiplication by magic and a shift.
struct Loops {
    struct {
        i64 src, dst;
        u32 count, magic, shift, unused;
    } loop[LOOPS];
    u32 depth, turns;
};

struct Place {
    i64 src, dst;
    u32 index; // in one of the loops
};

__device__ inline Place locate(const Loops &l, u32 turn, u32 which) {
    Place at = {0, 0, 0};
#pragma unroll
    for (u32 i = 0; i < LOOPS; i++) {
        if (i == l.depth) break;
        u32 outer = (__umulhi(turn, l.loop[i].magic) + turn) >> l.loop[i].shift;
        u32 index = turn - outer * l.loop[i].count;
        at.src += index * l.loop[i].src;
        at.dst += index * l.loop[i].dst;
        if (i == which) at.index = index;
        turn = outer;
    }
    return at;
}

// Share gives each turn up to SHARE words, so that a thread divides once for all of them.
// They lie along one loop, which had count turns and has step now.
struct Share {
    i64 src, dst; // from one word to the next, in bytes
    u32 loop, step, count, unused;
};

template <class T, int N> struct __attribute__((aligned(sizeof(T) * N))) Pack {
    T item[N];
};
typedef Pack<u32, 4> u128;

// move has a thread for each turn, which has all its loads under way before it stores.
template <class W> __device__ void move(char *dst, const char *src, const Loops &l, const Share &s) {
    u32 turn = blockIdx.x * THREADS + threadIdx.x;
    if (turn >= l.turns) return;
    Place at = locate(l, turn, s.loop);
    u32 left = s.count - at.index;
    W words[SHARE];
#pragma unroll
    for (int i = 0; i < SHARE; i++) {
        if (i * s.step < left) words[i] = *(const W *)(src + at.src + i * s.src);
    }
#pragma unroll
    for (int i = 0; i < SHARE; i++) {
        if (i * s.step < left) *(W *)(dst + at.dst + i * s.dst) = words[i];
    }
}

#define MOVE(SIZE, W)                                                                                                \
    extern "C" __global__ void __launch_bounds__(THREADS) move##SIZE(char *dst, const char *src, Loops l, Share s) { \
        move<W>(dst, src, l, s);                                                                                     \
    }
MOVE(1, u8)
MOVE(2, u16)
MOVE(4, u32)
MOVE(8, u64)
MOVE(16, u128)

// Plane is two loops: rows are contiguous in the source, and columns in the destination.
// The first two of the Loops count its tiles, down and across.
struct Plane {
    i64 srcRow, dstColumn; // from one to the next, in bytes
    u32 rows, columns;
};

// transpose takes a tile for each turn through shared memory, so that both sides
// see long runs. Each of a block's TEAM threads moves N words at a time.
//
// Writing part of a sector of memory costs a read. So with EXTRA rows at hand, a
// tile writes each column from the start of a sector, and on into the tile below.
template <class W, int N, int ROWS, int COLUMNS, int EXTRA, int TEAM>
__device__ void transpose(char *dst, const char *src, const Loops &l, const Plane &p) {
    typedef Pack<W, N> P;
    enum { DOWN = TEAM * N / COLUMNS, ACROSS = TEAM * N / ROWS, LOADS = (ROWS + EXTRA + DOWN - 1) / DOWN };
    __shared__ W tile[LOADS * DOWN][COLUMNS + 1];
    Place at = locate(l, blockIdx.x, 0);
    int rows = p.rows - ROWS * at.index, columns = p.columns - COLUMNS * locate(l, blockIdx.x, 1).index;
    if (rows > ROWS + EXTRA) rows = ROWS + EXTRA;

    int column = threadIdx.x * N % COLUMNS, row = threadIdx.x * N / COLUMNS;
    int left = column < columns ? rows - row : 0;
    src += at.src + row * p.srcRow + column * sizeof(W);
    P packs[LOADS];
#pragma unroll
    for (int i = 0; i < LOADS; i++, src += DOWN * p.srcRow) {
        if (i * DOWN < left) packs[i] = *(const P *)src;
    }
#pragma unroll
    for (int i = 0; i < LOADS; i++) {
        for (int j = 0; j < N; j++) tile[row + i * DOWN][column + j] = packs[i].item[j];
    }
    __syncthreads();

    row = threadIdx.x * N % ROWS, column = threadIdx.x * N / ROWS;
    dst += at.dst + column * p.dstColumn + row * sizeof(W);
#pragma unroll
    for (int i = 0; i < COLUMNS / ACROSS; i++, column += ACROSS, dst += ACROSS * p.dstColumn) {
        int skip = EXTRA ? (row * (u32)sizeof(W) - (u32)(u64)dst) % SECTOR / sizeof(W) : 0;
        P pack;
        for (int j = 0; j < N; j++) pack.item[j] = tile[row + skip + j][column];
        if (column < columns && row + skip < rows) *(P *)(dst + skip * sizeof(W)) = pack;
        if (EXTRA && at.index == 0 && column < columns && row < skip && row < rows) *(W *)dst = tile[row][column];
    }
}

#define TRANSPOSE(NAME, W, N, ROWS, COLUMNS, EXTRA, TEAM)                                                    \
    extern "C" __global__ void __launch_bounds__(TEAM) NAME(char *dst, const char *src, Loops l, Plane p) { \
        transpose<W, N, ROWS, COLUMNS, EXTRA, TEAM>(dst, src, l, p);                                         \
    }
TRANSPOSE(transpose1, u8, 1, 64, 64, 0, 256)
TRANSPOSE(transpose2, u16, 1, 128, 64, 0, 256)
TRANSPOSE(transpose4, u32, 1, 128, 64, 7, 512)
TRANSPOSE(transpose8, u64, 1, 64, 32, 3, 256)
TRANSPOSE(transpose16, u128, 1, 32, 32, 0, 256)
TRANSPOSE(transpose1wide, u8, 4, 128, 128, 0, 256)
TRANSPOSE(transpose2wide, u16, 4, 128, 64, 0, 256)
TRANSPOSE(transpose4wide, u32, 4, 64, 64, 0, 256)

// A reduction is a pair of numbers that takes in packs of elements and other pairs.
// start returns an element that changes nothing. shift says that the elements
// which were taken for even ones were odd.

// Bounds leaves NaN out, unless there is nothing else.
template <class T> struct Bounds {
    T low, high;
    __device__ T start(T any) { return low = high = any; }
    template <int N> __device__ void add(const Pack<T, N> &p) {
        decltype(+low) l = low, h = high; // no narrower than a register
        for (int i = 0; i < N; i++) l = least(l, +p.item[i]), h = greatest(h, +p.item[i]);
        low = l, high = h;
    }
    __device__ void shift() {}
    __device__ void merge(Bounds b) {
        low = least(low, b.low);
        high = greatest(high, b.high);
    }
    template <class U> __device__ static U least(U a, U b) { return b < a ? b : a; }
    template <class U> __device__ static U greatest(U a, U b) { return b > a ? b : a; }
    __device__ static float least(float a, float b) { return fminf(a, b); }
    __device__ static float greatest(float a, float b) { return fmaxf(a, b); }
    __device__ static double least(double a, double b) { return fmin(a, b); }
    __device__ static double greatest(double a, double b) { return fmax(a, b); }
};

// Sums keeps even and odd elements apart, which are the parts of complex numbers.
template <class S> struct Sums {
    S even, odd;
    __device__ S start(S) { return even = odd = 0; }
    template <class T, int N> __device__ void add(const Pack<T, N> &p) {
        if (sizeof(T) < sizeof(int)) {
            int sum = 0;
            for (int i = 0; i < N; i++) sum += p.item[i];
            even += sum;
        } else {
            for (int i = 0; i < N; i++) (i % 2 ? odd : even) += p.item[i];
        }
    }
    __device__ void shift() { odd = even, even = 0; }
    __device__ void merge(Sums s) {
        even += s.even;
        odd += s.odd;
    }
};

// reduce reads a W at a time, and leaves one result for each block.
template <class R, class T, class W> __device__ void reduce(R *results, const char *src, const Loops &l, const Share &s) {
    enum { N = sizeof(W) / sizeof(T) };
    __shared__ R shared[THREADS];
    R mine;
    Pack<T, N> pack;
    for (int i = 0; i < N; i++) pack.item[i] = mine.start(*(const T *)src);
    W neutral;
    __builtin_memcpy(&neutral, &pack, sizeof pack);
    for (u32 turn = blockIdx.x * THREADS + threadIdx.x; turn < l.turns; turn += gridDim.x * THREADS) {
        Place at = locate(l, turn, s.loop);
        u32 left = s.count - at.index;
        // A branch round the arithmetic would make each load wait for the one before.
        W words[SHARE];
#pragma unroll
        for (int i = 0; i < SHARE; i++) {
            words[i] = neutral;
            if (i * s.step < left) words[i] = *(const W *)(src + at.src + i * s.src);
        }
#pragma unroll
        for (int i = 0; i < SHARE; i++) {
            __builtin_memcpy(&pack, &words[i], sizeof pack);
            mine.add(pack);
        }
    }
    if (N == 1 && threadIdx.x % 2) mine.shift();
#pragma unroll 1
    for (u32 half = THREADS / 2; half > 0; half /= 2) {
        if (threadIdx.x / half == 1) shared[threadIdx.x] = mine;
        __syncthreads();
        if (threadIdx.x < half) mine.merge(shared[threadIdx.x + half]);
    }
    if (threadIdx.x == 0) results[blockIdx.x] = mine;
}

#define REDUCTION(NAME, R, T, W)                                                                                \
    extern "C" __global__ void __launch_bounds__(THREADS) NAME(R *results, const char *src, Loops l, Share s) { \
        reduce<R, T, W>(results, src, l, s);                                                                    \
    }
// The numbers are those of element.Type. A wide kernel reads 16 bytes at a time.
#define REDUCTIONS(NUMBER, T, S)                                    \
    REDUCTION(bounds##NUMBER, Bounds<T>, T, T)                      \
    REDUCTION(bounds##NUMBER##wide, Bounds<T>, T, u128)             \
    REDUCTION(sum##NUMBER, Sums<S>, T, T)                           \
    REDUCTION(sum##NUMBER##wide, Sums<S>, T, u128)
REDUCTIONS(1, signed char, u64)
REDUCTIONS(2, short, u64)
REDUCTIONS(3, int, u64)
REDUCTIONS(4, i64, u64)
REDUCTIONS(5, u8, u64)
REDUCTIONS(6, u16, u64)
REDUCTIONS(7, u32, u64)
REDUCTIONS(8, u64, u64)
REDUCTIONS(9, float, double)
REDUCTIONS(10, double, double)
