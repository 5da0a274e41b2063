// The eigenproblem of a matrix that differs from one replication to the next, and so from lane to lane.
#pragma once

#include "linalg/simd/tridiagonal.hpp"
#include "model/columns.hpp"
#include "simulation/kernels.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

// As set_vectors() has it: the largest entry is positive, and of those that tie it is the first.
Vec conventional_sign(const Vec* vector, Index p) {
  Vec largest = 0.0;
  for (Index j = 0; j < p; ++j)
    largest = select(abs(vector[j]) > (1 + 2 * kPromisedError) * abs(largest), vector[j], largest);
  return copysign(Vec(1.0), largest);
}

// `work` begins with the upper triangle of a p × p matrix. `vectors` may be null.
bool eigensystem_by_lane(Index p, Index width, double* lam, double* vectors, double* work) {
  Vec* const matrix = as_vectors(work);
  Vec* const reflected = matrix + p * p;  // the identity, until it is carried through the reflections
  Vec* const values = reflected + p * p;
  Vec* const off_diagonal = values + p;
  const Index carried = vectors ? p : 0;

  // The entries will be squared, so the matrix is brought to a norm near 1.
  Vec largest = 0.0;
  for (Index i = 0; i < p; ++i) largest = max(largest, matrix[i * p + i]);
  const Vec inverse = 1.0 / largest;
  for (Index i = 0; i < p; ++i) {
    for (Index j = i; j < p; ++j) matrix[j * p + i] = matrix[i * p + j] *= inverse;
    for (Index j = 0; j < carried; ++j) reflected[i * p + j] = i == j ? 1.0 : 0.0;
  }
  tridiagonalize<MatrixPerLane>(work, p, carried, p, as_numbers(values), as_numbers(off_diagonal),
                                as_numbers(off_diagonal + p));
  Vec* const rotated = matrix;  // an eigenvector in each row
  for (Index c = 0; c < carried; ++c) {
    for (Index j = 0; j < p; ++j) rotated[c * p + j] = reflected[j * p + c];
  }
  const bool converged = diagonalize(values, off_diagonal, p, rotated, carried, p);
  for (Index c = 0; c < p; ++c) store(lam + c * width, values[c] * largest);
  for (Index c = 0; c < carried; ++c) {
    const Vec sign = conventional_sign(rotated + c * p, p);
    for (Index j = 0; j < p; ++j) store(vectors + (j * p + c) * width, sign * rotated[c * p + j]);
  }
  return converged;
}

bool decompose_wishart(const Bartlett& triangles, Index width, double* lam, double* vectors, double* work) {
  const Index p = triangles.predictors;
  Vec* const gram = as_vectors(work);
  Vec* const root = gram + p * p;  // the upper triangle of B, and then of BU
  Vec* const scales = root + p * p;
  bool converged = true;
  for (Index lane = 0; lane < width; lane += kLanes) {
    for (Index i = 0, next = 0; i < p; ++i) {
      Vec* const row = root + i * p;
      row[i] = sqrt(load(triangles.squares + i * width + lane));
      for (Index j = i + 1; j < p; ++j) row[j] = load(triangles.normals + next++ * width + lane);
      for (Index j = p - 1; j >= i; --j) {
        Vec sum = 0.0;
        for (Index l = i; l <= j; ++l) sum = fma(row[l], Vec(*triangles.factor.at(l, j)), sum);
        row[j] = sum;
      }
    }
    for (Index j = 0; j < p; ++j) {
      for (Index i = 0; i <= j; ++i) {
        Vec sum = 0.0;
        for (Index l = 0; l <= i; ++l) sum = fma(root[l * p + i], root[l * p + j], sum);
        gram[i * p + j] = sum;
      }
      const Vec norm = sqrt(gram[j * p + j]);
      scales[j] = scaled_length(triangles.scale, sqrt(Vec(triangles.free_rows)), norm) / norm;
      for (Index i = 0; i <= j; ++i) gram[i * p + j] *= scales[i] * scales[j];
    }
    converged &= eigensystem_by_lane(p, width, lam + lane, vectors ? vectors + lane : nullptr, work);
  }
  return converged;
}

void multiply_by_lane(const Product& product) {
  for (Index lane = 0; lane < product.columns; lane += kLanes) {
    for (Index i = 0; i < product.rows; ++i) {
      const auto term = [&](Index l) {
        return load(product.a.at(i, l) + lane) * load(product.b.at(l, lane));
      };
      store(product.c.at(i, lane), sum_over(product.depth, term));
    }
  }
}

}  // namespace
}  // namespace ridgekit::RIDGEKIT_LEVEL
