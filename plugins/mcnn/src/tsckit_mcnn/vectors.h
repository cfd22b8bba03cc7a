/* Vectors of floats, one type for the register width of each instruction set. */
#ifndef TSCKIT_MCNN_VECTORS_H
#define TSCKIT_MCNN_VECTORS_H

typedef float float4 __attribute__((vector_size(16), aligned(4), may_alias));
typedef float float8 __attribute__((vector_size(32), aligned(4), may_alias));
typedef float float16 __attribute__((vector_size(64), aligned(4), may_alias));

/* Lane by lane. */
#define VECTOR_ADD(sum, vector) (*(sum) += *(vector))
#define VECTOR_STORE_SUM(sum, left, right) (*(sum) = *(left) + *(right))
#define VECTOR_MULTIPLY(product, left, right) (*(product) = *(left) * *(right))
#define VECTOR_ADD_SCALED(sum, vector, scalar) (*(sum) += *(vector) * (scalar))

/* Lane by lane: *vector = scalar. */
#define VECTOR_FILL(vector, scalar) (*(vector) = (scalar) - (__typeof__(*(vector))){0})

/* Lane by lane: unless *left <= *right, *target = *source. */
#define VECTOR_COPY_IF_ABOVE(target, source, left, right)                                   \
    do {                                                                                    \
        __typeof__(*(left) <= *(right)) keep = *(left) <= *(right);                         \
        *(target) = (__typeof__(*(target)))(((__typeof__(keep)) * (target) & keep) |        \
                                            ((__typeof__(keep)) * (source) & ~keep));       \
    } while (0)

#endif
