/* Vectors as wide as each instruction set allows, and the operations on them that Cython has no
 * operator for. Each gives the same bits at every width. _lanes.pxi declares them to Cython.
 */
#ifndef TSCKIT_BOSS_LANES_H
#define TSCKIT_BOSS_LANES_H

#include <stdint.h>

typedef double double2 __attribute__((vector_size(16), aligned(2), may_alias));
typedef double double4 __attribute__((vector_size(32), aligned(2), may_alias));
typedef double double8 __attribute__((vector_size(64), aligned(2), may_alias));
typedef uint32_t uint32x8 __attribute__((vector_size(32), aligned(4), may_alias));

#define TSCKIT_NOT_INLINED __attribute__((noinline))

#define lanes_like(vector) __typeof__((vector) + 0)
#define lanes_view(name, type, vector) \
    typedef type name __attribute__((vector_size(sizeof(vector))))

/* Reads `sums` and `counts` as 16-bit integers, and adds counts * (counts - twice). */
#define lanes_add_scores(sums, counts, twice) ({ \
    lanes_view(shorts_, uint16_t, sums); \
    shorts_ counts_ = (shorts_)(counts); \
    (lanes_like(sums))((shorts_)(sums) + counts_ * (counts_ - (uint16_t)(twice))); })

#define lanes_if_above(a, b, yes, no) ({ \
    __auto_type mask_ = (a) > (b); \
    (lanes_like(yes))((mask_ & (__typeof__(mask_))(yes)) | (~mask_ & (__typeof__(mask_))(no))); })

#define lanes_across(like, series, t) _Generic((like), \
    double2: (double2){series[0][t], series[1][t]}, \
    double4: (double4){series[0][t], series[1][t], series[2][t], series[3][t]}, \
    double8: (double8){series[0][t], series[1][t], series[2][t], series[3][t], \
                       series[4][t], series[5][t], series[6][t], series[7][t]})

/* Operations on eight 32-bit integers, in a plain form and one for AVX2 and above. */
static inline unsigned plain_signs(const uint32x8 *values) {
    unsigned signs = 0;
    for (int i = 0; i < 8; i++) signs |= (*values)[i] >> 31 << i;
    return signs;
}

static inline unsigned plain_matches(const uint32_t *values, uint32_t wanted) {
    unsigned matches = 0;
    for (int i = 0; i < 8; i++) matches |= (unsigned)(values[i] == wanted) << i;
    return matches;
}

static inline void plain_pick(uint32_t *out, const uint32x8 *values, const uint32_t *order) {
    for (int i = 0; i < 8; i++) out[i] = (*values)[order[i]];
}

/* Bits 32 to 47 of each double: those of `first` in the low half, and of `second` in the high. */
static inline void plain_pair(uint32_t *out, const double *first, const double *second) {
    uint64_t low[8], high[8];
    __builtin_memcpy(low, first, sizeof low);
    __builtin_memcpy(high, second, sizeof high);
    for (int i = 0; i < 8; i++) out[i] = (low[i] >> 32 & 0xFFFF) | (high[i] >> 16 & 0xFFFF0000);
}

/* Appends two bits for each half of a pair: how many limits have less in that half. */
static inline void plain_append(uint32x8 *words, const uint32_t *pairs, const uint32_t *limits) {
    typedef int16_t halves __attribute__((vector_size(16)));
    typedef uint32_t four __attribute__((vector_size(16), aligned(4), may_alias));
    for (int i = 0; i < 2; i++) {
        halves values = (halves)((const four *)pairs)[i], above = {0};
        for (int j = 0; j < 3; j++) above -= values > (halves)((four){0} + limits[j]);
        four letters = ((four)above << 2 | (four)above >> 16) & 15;
        ((four *)words)[i] = ((four *)words)[i] << 4 | letters;
    }
}

static inline void plain_transpose(uint32_t *out, intptr_t stride, const uint32x8 *rows) {
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++) out[i * stride + j] = rows[j][i];
}

#if defined(__x86_64__)
#include <immintrin.h>

#define WIDE static inline __attribute__((target("avx2")))

WIDE unsigned wide_signs(const uint32x8 *values) { return _mm256_movemask_ps((__m256)*values); }

WIDE unsigned wide_matches(const uint32_t *values, uint32_t wanted) {
    return _mm256_movemask_ps((__m256)(*(const uint32x8 *)values == wanted));
}

WIDE void wide_pick(uint32_t *out, const uint32x8 *values, const uint32_t *order) {
    __m256i places = (__m256i)*(const uint32x8 *)order;
    *(uint32x8 *)out = (uint32x8)_mm256_permutevar8x32_epi32((__m256i)*values, places);
}

WIDE void wide_pair(uint32_t *out, const double *first, const double *second) {
    const double4 *a = (const double4 *)first, *b = (const double4 *)second;
    __m256i low = (__m256i)_mm256_shuffle_ps((__m256)a[0], (__m256)a[1], 0xDD);
    __m256i high = (__m256i)_mm256_shuffle_ps((__m256)b[0], (__m256)b[1], 0xDD);
    __m256i pairs = _mm256_blend_epi16(low, _mm256_slli_epi32(high, 16), 0xAA);
    *(uint32x8 *)out = (uint32x8)_mm256_permute4x64_epi64(pairs, 0xD8);
}

WIDE void wide_append(uint32x8 *words, const uint32_t *pairs, const uint32_t *limits) {
    __m256i values = (__m256i)*(const uint32x8 *)pairs, minus = _mm256_setzero_si256();
    for (int j = 0; j < 3; j++)
        minus = _mm256_add_epi16(minus, _mm256_cmpgt_epi16(values, _mm256_set1_epi32(limits[j])));
    *words = (*words << 4) - (uint32x8)_mm256_madd_epi16(minus, _mm256_set1_epi32(1 << 16 | 4));
}

WIDE void wide_transpose(uint32_t *out, intptr_t stride, const uint32x8 *rows) {
    __m256 twos[8], fours[8];
    for (int i = 0; i < 8; i += 2) {
        twos[i] = _mm256_unpacklo_ps((__m256)rows[i], (__m256)rows[i + 1]);
        twos[i + 1] = _mm256_unpackhi_ps((__m256)rows[i], (__m256)rows[i + 1]);
    }
    for (int i = 0; i < 8; i += 2) {
        int from = (i & 4) + (i >> 1 & 1);
        fours[i] = _mm256_shuffle_ps(twos[from], twos[from + 2], 0x44);
        fours[i + 1] = _mm256_shuffle_ps(twos[from], twos[from + 2], 0xEE);
    }
    for (int i = 0; i < 4; i++) {
        __m256 a = fours[i], b = fours[i + 4];
        *(uint32x8 *)(out + i * stride) = (uint32x8)_mm256_permute2f128_ps(a, b, 0x20);
        *(uint32x8 *)(out + (i + 4) * stride) = (uint32x8)_mm256_permute2f128_ps(a, b, 0x31);
    }
}

#define EIGHT(name, like) _Generic((like), double2: plain_##name, default: wide_##name)
#else
#define EIGHT(name, like) plain_##name
#endif

#define eight_signs(like, values) ({ uint32x8 of_ = (values); EIGHT(signs, like)(&of_); })
#define eight_equal(like, a, b) ({ \
    uint32x8 of_ = (a) ^ (b); \
    EIGHT(matches, like)((const uint32_t *)&of_, 0); })
#define eight_matches(like, values, wanted) EIGHT(matches, like)(values, wanted)
#define eight_pick(like, out, values, order) ({ \
    uint32x8 of_ = (values); \
    EIGHT(pick, like)(out, &of_, order); })
#define eight_pair(like, out, first, second) EIGHT(pair, like)(out, first, second)
#define eight_append(like, words, pairs, limits) EIGHT(append, like)(words, pairs, limits)
#define eight_transpose(like, out, stride, rows) EIGHT(transpose, like)(out, stride, rows)
#define eight_gather(values, at) ((uint32x8){ \
    (values)[at[0]], (values)[at[1]], (values)[at[2]], (values)[at[3]], \
    (values)[at[4]], (values)[at[5]], (values)[at[6]], (values)[at[7]]})
#define eight_from(first) ((uint32x8){0, 1, 2, 3, 4, 5, 6, 7} + (uint32_t)(first))

#if defined(__x86_64__) && !defined(__clang__) && !defined(__NO_INLINE__)
/* GCC does not find the single instructions in the portable forms below, so they are named. These
 * functions must be inlined, since their callers would pass a wide vector in another way. */
#define LANES_DEFINE(T, features, prefix, any_above) \
    static inline __attribute__((target(features))) T T##_of(double value) { \
        return prefix##_set1_pd(value); } \
    static inline __attribute__((target(features))) T T##_larger(T a, T b) { \
        return prefix##_max_pd(a, b); } \
    static inline __attribute__((target(features))) T T##_inverse_root(T a) { \
        return 1 / prefix##_sqrt_pd(a); } \
    static inline __attribute__((target(features))) int T##_any_above(T a, T b) { \
        return any_above; }

LANES_DEFINE(double2, "sse2", _mm, _mm_movemask_pd((double2)(a > b)))
LANES_DEFINE(double4, "avx2", _mm256, _mm256_movemask_pd((double4)(a > b)))
LANES_DEFINE(double8, "avx512f", _mm512, _mm512_cmp_pd_mask(a, b, _CMP_GT_OQ))

#define LANES_NAMED(name, like) \
    _Generic((like), double2: double2_##name, double4: double4_##name, double8: double8_##name)
#define lanes_of(like, value) LANES_NAMED(of, like)(value)
#define lanes_larger(a, b) LANES_NAMED(larger, a)(a, b)
#define lanes_inverse_root(a) LANES_NAMED(inverse_root, a)(a)
#define lanes_any_above(a, b) LANES_NAMED(any_above, a)(a, b)

#else

#define lanes_of(like, value) ((double)(value) - (lanes_like(like)){0})
#define lanes_larger(a, b) lanes_if_above(a, b, a, b)
#define lanes_inverse_root(a) ({ \
    __auto_type roots_ = (a); \
    for (unsigned lane_ = 0; lane_ < sizeof roots_ / 8; lane_++) \
        roots_[lane_] = __builtin_sqrt(roots_[lane_]); \
    1 / roots_; })
#define lanes_any_above(a, b) ({ \
    __auto_type above_ = (a) > (b); \
    int any_ = 0; \
    for (unsigned lane_ = 0; lane_ < sizeof above_ / 8; lane_++) any_ |= above_[lane_] != 0; \
    any_; })

#endif
#endif
