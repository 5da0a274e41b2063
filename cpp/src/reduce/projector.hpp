// Projects the unpenalised columns out of columns that are held as vectors, as in a dual or a factor.
#pragma once

#include "linalg/reflections.hpp"
#include "model/terms.hpp"

namespace ridgekit {

class Projector {
 public:
  // `mixed_vectors` has a row for each mixed column at unit length, of which the first `width` entries count.
  // Throws DependentColumns if the unpenalised ones are dependent.
  Projector(const Basis& basis, const Scaling& scaling, Buffer<Index> mixed, const Matrix& mixed_vectors,
            Index width);

  // If the predictor is a mixed one, writes what takes its place, of length `scale` times that in Z₁, or
  // zeros. With `in_z`, it gets its length in Z instead.
  bool replace(Index predictor, bool in_z, double* vector) const;

  // Projects `count` rows from `first` on, which leaves them free() entries. What is taken out is noted for
  // columns `offset + first` on of [X, y]. Threads may call it for different rows.
  void project(Matrix& rows, Index first, Index count, Index offset);
  // The same in two steps, for columns that are combinations of the rows. The first returns what it took out.
  // The second notes that for the `predictors`, each times scale_of(predictor).
  Matrix take_tails(Matrix& rows, Index first, Index count) const;
  void note(const Matrix& tails, std::span<const Index> predictors,
            const std::function<double(Index)>& scale_of);
  Index free() const { return reflections.free(); }

  // Completes the basis, once all of [X, y] has been projected.
  void finish(Basis& basis, const Scaling& scaling, bool in_z) const;

  Reflections reflections;

 private:
  void add_unpenalized(const Basis& basis, const Scaling& scaling);
  void take_tail(double* vector, double* tail) const;

  Index width_;
  Terms terms_;
  Matrix vectors_;        // of the new columns, by slot
  Buffer<Index> row_of_;  // per predictor: its row in vectors_, or kPlain or kGone
  Matrix triangle_;       // R', where F = QR
  Matrix tails_;          // Q' times each column of [X, y]
};

}  // namespace ridgekit
