/* The primitives of the kernel language for the Cython build, in the vector extensions of GCC
 * and Clang. `numba_simd.py` holds their LLVM twins. The build defines LANES as 8 or 4. */

#include <math.h>
#include <stdint.h>
#include <string.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#define VECTOR(item, count) item __attribute__((vector_size(sizeof(item) * (count))))

#if LANES == 8
typedef float real;
typedef uint32_t real_bits;
#define MANTISSA_BITS 23
#define BIAS 127
#define ZIP_LOW 0, 8, 1, 9, 4, 12, 5, 13
#define ZIP_HIGH 2, 10, 3, 11, 6, 14, 7, 15
#define EACH_LANE(f) {f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)}
#else
typedef double real;
typedef uint64_t real_bits;
#define MANTISSA_BITS 52
#define BIAS 1023
#define ZIP_LOW 0, 4, 2, 6
#define ZIP_HIGH 1, 5, 3, 7
#define EACH_LANE(f) {f(0), f(1), f(2), f(3)}
#endif

typedef VECTOR(real, LANES) vec;
typedef VECTOR(real_bits, LANES) vec_bits;
typedef VECTOR(double, 4) wide;
typedef VECTOR(uint64_t, 4) wide_bits;
typedef VECTOR(uint32_t, 8) words;

#ifdef __clang__
#define SHUFFLE(bits, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(bits, a, b, ...) __builtin_shuffle(a, b, (bits){__VA_ARGS__})
#endif

/* The instruction for this build's precision. */
#if LANES == 8
#define AVX(name) _mm256_##name##_ps
#else
#define AVX(name) _mm256_##name##_pd
#endif

INLINE int64_t claim_span(int64_t *counter) {
    return __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

INLINE double as_double(int64_t word) {
    double value;
    memcpy(&value, &word, sizeof value);
    return value;
}

INLINE vec splat(double value) { return (real)value - (vec){0}; }
INLINE wide splat_wide(double value) { return value - (wide){0}; }

#define ITEM(lane) (real) at[lane]
INLINE vec load_floats(const float *at) { return (vec)EACH_LANE(ITEM); }
INLINE vec load_doubles(const double *at) { return (vec)EACH_LANE(ITEM); }
#define load(at) _Generic((at), float *: load_floats, double *: load_doubles)(at)

INLINE wide widen_floats(const float *at) {
#ifdef __AVX2__
    return _mm256_cvtps_pd(_mm_loadu_ps(at));
#else
    return (wide){at[0], at[1], at[2], at[3]};
#endif
}
INLINE wide widen_doubles(const double *at) {
    wide value;
    memcpy(&value, at, sizeof value);
#ifdef __AVX2__
    __asm__("" : "+x"(value)); /* or GCC loads it again for each product that it is in */
#endif
    return value;
}
#define load_wide(at) _Generic((at), float *: widen_floats, double *: widen_doubles)(at)

typedef vec loose_vec __attribute__((aligned(1)));
typedef wide loose_wide __attribute__((aligned(1)));
INLINE void store(real *at, vec value) { *(loose_vec *)at = value; }
INLINE void store_wide(double *at, wide value) { *(loose_wide *)at = value; }
INLINE void store_low(real *at, vec value) { memcpy(at, &value, 16); }
INLINE void store_high(real *at, vec value) {
#ifdef __AVX2__
    _mm_storeu_ps((float *)at, _mm256_extractf128_ps((__m256)value, 1));
#else
    memcpy(at, (char *)&value + 16, 16);
#endif
}
#define widen_lanes load_wide
INLINE real *lanes_of(vec *at) { return (real *)at; }
INLINE double get_lane(const real *at) { return *at; }
INLINE void set_lane(real *at, double value) { *at = (real)value; }

INLINE double fetch_one(int64_t address, int64_t narrow) {
    if (!narrow) {
        real value;
        memcpy(&value, (void *)address, sizeof value);
        return value;
    }
    float value;
#if LANES == 8
    int16_t half;
    memcpy(&half, (void *)address, sizeof half);
    uint32_t placed = (uint32_t)half << 13 & 0x8FFFE000;
    placed |= (half & 0x7C00) == 0x7C00 ? 0x7F800000 : 0; /* infinity and NaN */
    memcpy(&value, &placed, sizeof value);
    return value * 0x1p112f;
#else
    memcpy(&value, (void *)address, sizeof value);
    return value;
#endif
}

INLINE vec fetch_halves(int64_t low, int64_t high, int64_t narrow) {
#ifdef __AVX2__
    if (__builtin_expect(!narrow, 1)) {
        __m256 first = _mm256_castps128_ps256(_mm_loadu_ps((float *)low));
        return (vec)_mm256_insertf128_ps(first, _mm_loadu_ps((float *)high), 1);
    }
    __m128i both = _mm_unpacklo_epi64(_mm_loadl_epi64((void *)low), _mm_loadl_epi64((void *)high));
#if LANES == 8
    return _mm256_cvtph_ps(both);
#else
    return _mm256_cvtps_pd((__m128)both);
#endif
#else
    vec value;
    int64_t size = sizeof(real) >> narrow;
    for (int lane = 0; lane < LANES / 2; lane++) {
        value[lane] = fetch_one(low + lane * size, narrow);
        value[lane + LANES / 2] = fetch_one(high + lane * size, narrow);
    }
    return value;
#endif
}

INLINE vec fetch(int64_t address, int64_t narrow) {
    return narrow ? fetch_halves(address, address + 8, 1) : *(loose_vec *)address;
}

#define READ_AS(type)                                  \
    {                                                  \
        type value;                                    \
        memcpy(&value, (void *)address, sizeof value); \
        return value;                                  \
    }
INLINE double fetch_integer(int64_t address, int64_t size, int64_t is_signed) {
    if (size == 8) READ_AS(int64_t)
    if (size == 4 && is_signed) READ_AS(int32_t)
    if (size == 4) READ_AS(uint32_t)
    if (size == 2 && is_signed) READ_AS(int16_t)
    if (size == 2) READ_AS(uint16_t)
    if (is_signed) READ_AS(int8_t)
    READ_AS(uint8_t)
}

INLINE void prefetch(int64_t address) { __builtin_prefetch((void *)address); }

INLINE vec zip_low(vec a, vec b) { return SHUFFLE(vec_bits, a, b, ZIP_LOW); }
INLINE vec zip_high(vec a, vec b) { return SHUFFLE(vec_bits, a, b, ZIP_HIGH); }

/* The build forbids the compiler to fuse anything else. */
#if defined(__AVX2__) && defined(__FMA__)
#define FUSES 1
/* Left to choose their form and order, GCC spills some of twelve running sums. */
INLINE vec fma_vec(vec a, vec b, vec c) {
#if LANES == 8
    __asm__ volatile("vfmadd231ps %2, %1, %0" : "+x"(c) : "x"(a), "xm"(b));
#else
    __asm__ volatile("vfmadd231pd %2, %1, %0" : "+x"(c) : "x"(a), "xm"(b));
#endif
    return c;
}
INLINE wide fma_doubles(wide a, wide b, wide c) { return _mm256_fmadd_pd(a, b, c); }
#elif defined(__aarch64__)
#define FUSES 1
#define FUSED(lane) _Generic(a[0], float: fmaf, double: fma)(a[lane], b[lane], c[lane])
INLINE vec fma_vec(vec a, vec b, vec c) { return (vec)EACH_LANE(FUSED); }
INLINE wide fma_doubles(wide a, wide b, wide c) {
    return (wide){FUSED(0), FUSED(1), FUSED(2), FUSED(3)};
}
#else
#define FUSES 0
INLINE vec fma_vec(vec a, vec b, vec c) { return a * b + c; }
INLINE wide fma_doubles(wide a, wide b, wide c) { return a * b + c; }
#endif
INLINE vec same_vec(vec a) { return a; }
INLINE wide same_wide(wide a) { return a; }
#define fma(a, b, c) fma_vec(a, _Generic((b), vec: same_vec, default: splat)(b), c)
#define fma_wide(a, b, c) fma_doubles(a, _Generic((b), wide: same_wide, default: splat_wide)(b), c)

INLINE vec mask_Lt(vec a, vec b) { return (vec)(a < b); }
INLINE vec mask_LtE(vec a, vec b) { return (vec)(a <= b); }
INLINE vec mask_Gt(vec a, vec b) { return (vec)(a > b); }
INLINE vec mask_GtE(vec a, vec b) { return (vec)(a >= b); }
INLINE vec mask_Eq(vec a, vec b) { return (vec)(a == b); }

#ifdef __AVX2__
INLINE vec where(vec mask, vec a, vec b) { return AVX(blendv)(b, a, mask); }
INLINE vec minimum(vec a, vec b) { return AVX(min)(a, b); }
INLINE vec maximum(vec a, vec b) { return AVX(max)(a, b); }
INLINE vec root(vec a) { return AVX(sqrt)(a); }
INLINE wide root_wide(wide a) { return _mm256_sqrt_pd(a); }
INLINE vec highest_bits(vec a, vec b) { return (vec)_mm256_max_epu32((__m256i)a, (__m256i)b); }
#else
INLINE vec where(vec mask, vec a, vec b) {
    return (vec)(((vec_bits)mask & (vec_bits)a) | (~(vec_bits)mask & (vec_bits)b));
}
INLINE vec minimum(vec a, vec b) { return where(mask_Lt(a, b), a, b); }
INLINE vec maximum(vec a, vec b) { return where(mask_Gt(a, b), a, b); }
#define ROOT(lane) (real) sqrt(a[lane])
INLINE vec root(vec a) { return (vec)EACH_LANE(ROOT); }
INLINE wide root_wide(wide a) { return (wide){sqrt(a[0]), sqrt(a[1]), sqrt(a[2]), sqrt(a[3])}; }
INLINE vec highest_bits(vec a, vec b) { return where((vec)((words)a > (words)b), a, b); }
#endif

INLINE vec absolute(vec a) { return (vec)((vec_bits)a & ~(vec_bits)splat(-0.0)); }
INLINE wide absolute_wide(wide a) { return (wide)((wide_bits)a & ~(wide_bits)splat_wide(-0.0)); }

/* A small integer in the low bits of this number is added to it exactly. */
#define CARRIER ((real)((uint64_t)1 << MANTISSA_BITS))
INLINE vec binary_exponent(vec a) {
    return (vec)((vec_bits)a >> MANTISSA_BITS | (vec_bits)splat(CARRIER)) - (CARRIER + BIAS);
}
INLINE vec power_of_two(vec exponent) {
    return (vec)((vec_bits)(exponent + (CARRIER + BIAS)) << MANTISSA_BITS);
}

INLINE double total_wide(wide a) { return (a[0] + a[2]) + (a[1] + a[3]); }
INLINE double total_floats(VECTOR(float, 8) a) {
    return total_wide((wide){a[0], a[1], a[2], a[3]} + (wide){a[4], a[5], a[6], a[7]});
}
#define total(a) _Generic((a), wide: total_wide, default: total_floats)(a)

INLINE wide totals(wide a, wide b, wide c, wide d) {
    wide ab = SHUFFLE(wide_bits, a, b, 0, 4, 2, 6) + SHUFFLE(wide_bits, a, b, 1, 5, 3, 7);
    wide cd = SHUFFLE(wide_bits, c, d, 0, 4, 2, 6) + SHUFFLE(wide_bits, c, d, 1, 5, 3, 7);
    return SHUFFLE(wide_bits, ab, cd, 0, 1, 6, 7) + SHUFFLE(wide_bits, ab, cd, 2, 3, 4, 5);
}

INLINE int has_avx2(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
    return 0;
#endif
}
