// The kernels of package gpu, for CUDA and HIP. They use no header, so that HIP
// can compile them at run time. launch.go has their arguments' layouts in Go.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;

enum { THREADS = 256, LOOPS = 6, UNROLL = 4 };

// Loops is nested loops, innermost first, with fewer than 2^31 turns in all.
// Dividing by a count is a multiplication by magic and a shift.
struct Loops {
    struct {
        i64 src, dst;
        u32 count, magic, shift, unused;
    } loop[LOOPS];
    u32 depth, turns;
};

struct Offsets {
    i64 src, dst;
};

__device__ inline Offsets locate(const Loops &l, u32 turn) {
    Offsets at = {0, 0};
#pragma unroll
    for (int i = 0; i < LOOPS; i++) {
        if (i + 1 == l.depth) {
            at.src += turn * l.loop[i].src;
            at.dst += turn * l.loop[i].dst;
            break;
        }
        u32 outer = (__umulhi(turn, l.loop[i].magic) + turn) >> l.loop[i].shift;
        u32 index = turn - outer * l.loop[i].count;
        at.src += index * l.loop[i].src;
        at.dst += index * l.loop[i].dst;
        turn = outer;
    }
    return at;
}

template <class T, int N> struct __attribute__((aligned(sizeof(T) * N))) Pack {
    T item[N];
};
typedef Pack<u64, 2> u128;

// move copies one W for each turn. A thread has all its loads under way before it stores.
template <class W> __device__ void move(char *dst, const char *src, const Loops &l) {
    u32 first = blockIdx.x * (THREADS * UNROLL) + threadIdx.x;
    W words[UNROLL];
    i64 to[UNROLL];
#pragma unroll
    for (int i = 0; i < UNROLL; i++) {
        if (first + i * THREADS < l.turns) {
            Offsets at = locate(l, first + i * THREADS);
            words[i] = *(const W *)(src + at.src);
            to[i] = at.dst;
        }
    }
#pragma unroll
    for (int i = 0; i < UNROLL; i++) {
        if (first + i * THREADS < l.turns) *(W *)(dst + to[i]) = words[i];
    }
}

// Plane is two loops: rows are contiguous in the source, and columns in the destination.
struct Plane {
    i64 srcRow, dstColumn; // from one to the next, in bytes
    u32 rows, columns;
    u32 rowLoop, columnLoop; // which of the Loops count its tiles
};

__device__ inline u32 indexIn(const Loops &l, u32 turn, u32 which) {
    u32 index = 0;
#pragma unroll
    for (int i = 0; i < LOOPS; i++) {
        if (i > which) break;
        u32 outer = (__umulhi(turn, l.loop[i].magic) + turn) >> l.loop[i].shift;
        index = turn - outer * l.loop[i].count;
        turn = outer;
    }
    return index;
}

// transpose takes one tile for each turn through shared memory, so that both sides see long runs.
template <class W, int TILE> __device__ void transpose(char *dst, const char *src, const Loops &l, const Plane &p) {
    __shared__ W tile[TILE][TILE + 1];
    enum { STEP = THREADS / TILE };
    Offsets at = locate(l, blockIdx.x);
    u32 rows = p.rows - TILE * indexIn(l, blockIdx.x, p.rowLoop);
    u32 columns = p.columns - TILE * indexIn(l, blockIdx.x, p.columnLoop);
    u32 x = threadIdx.x % TILE, y = threadIdx.x / TILE;
    src += at.src + y * p.srcRow + x * sizeof(W);
    dst += at.dst + y * p.dstColumn + x * sizeof(W);
    W words[TILE / STEP];
#pragma unroll
    for (int i = 0; i < TILE / STEP; i++) {
        if (x < columns && y + i * STEP < rows) words[i] = *(const W *)(src + i * STEP * p.srcRow);
    }
#pragma unroll
    for (int i = 0; i < TILE / STEP; i++) tile[y + i * STEP][x] = words[i];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < TILE / STEP; i++) {
        if (x < rows && y + i * STEP < columns) *(W *)(dst + i * STEP * p.dstColumn) = tile[x][y + i * STEP];
    }
}

#define MOVES(SIZE, W, TILE)                                                                                    \
    extern "C" __global__ void __launch_bounds__(THREADS) move##SIZE(char *dst, const char *src, Loops l) {     \
        move<W>(dst, src, l);                                                                                   \
    }                                                                                                           \
    extern "C" __global__ void __launch_bounds__(THREADS) transpose##SIZE(char *dst, const char *src, Loops l,  \
                                                                          Plane p) {                            \
        transpose<W, TILE>(dst, src, l, p);                                                                     \
    }
MOVES(1, u8, 64)
MOVES(2, u16, 64)
MOVES(4, u32, 64)
MOVES(8, u64, 32)
MOVES(16, u128, 32)

// A reduction is a pair of numbers that takes in elements and other pairs.

// Bounds leaves NaN out, unless there is nothing else.
template <class T> struct Bounds {
    T low, high;
    __device__ void start(T any) { low = high = any; }
    __device__ void add(T x, u32) { merge({x, x}); }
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
    __device__ void start(S) { even = odd = 0; }
    __device__ void add(S x, u32 index) {
        if (index % 2) odd += x;
        else even += x;
    }
    __device__ void merge(Sums s) {
        even += s.even;
        odd += s.odd;
    }
};

// reduce takes N elements for each turn, and leaves one result for each block.
template <class R, class T, int N> __device__ void reduce(R *results, const char *src, const Loops &l) {
    __shared__ R shared[THREADS];
    R mine;
    mine.start(*(const T *)src);
    for (u32 first = blockIdx.x * (THREADS * UNROLL) + threadIdx.x; first < l.turns; first += gridDim.x * (THREADS * UNROLL)) {
        Pack<T, N> packs[UNROLL];
#pragma unroll
        for (int i = 0; i < UNROLL; i++) {
            if (first + i * THREADS < l.turns) packs[i] = *(const Pack<T, N> *)(src + locate(l, first + i * THREADS).src);
        }
#pragma unroll
        for (int i = 0; i < UNROLL; i++) {
            if (first + i * THREADS < l.turns) {
#pragma unroll
                for (int j = 0; j < N; j++) mine.add(packs[i].item[j], N > 1 ? j : threadIdx.x);
            }
        }
    }
#pragma unroll 1
    for (u32 half = THREADS / 2; half > 0; half /= 2) {
        if (threadIdx.x / half == 1) shared[threadIdx.x] = mine;
        __syncthreads();
        if (threadIdx.x < half) mine.merge(shared[threadIdx.x + half]);
    }
    if (threadIdx.x == 0) results[blockIdx.x] = mine;
}

#define REDUCTION(NAME, R, T, N)                                                                          \
    extern "C" __global__ void __launch_bounds__(THREADS) NAME(R *results, const char *src, Loops l) {    \
        reduce<R, T, N>(results, src, l);                                                                 \
    }
// The numbers are those of kernel.Number. A wide kernel reads 16 bytes at a time.
#define REDUCTIONS(NUMBER, T, S)                                    \
    REDUCTION(bounds##NUMBER, Bounds<T>, T, 1)                      \
    REDUCTION(bounds##NUMBER##wide, Bounds<T>, T, 16 / sizeof(T))   \
    REDUCTION(sum##NUMBER, Sums<S>, T, 1)                           \
    REDUCTION(sum##NUMBER##wide, Sums<S>, T, 16 / sizeof(T))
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
