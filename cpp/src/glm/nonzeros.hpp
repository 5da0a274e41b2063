// The passes of Newton's method over a sparse X, at a cost in proportion to its nonzeros.
#pragma once

#include "glm/responses.hpp"
#include "model/basis.hpp"
#include "rows/compressed.hpp"

namespace ridgekit {

// The selected rows as C = [X − centre, 1]. They are held as B = [X − centre + s, 1], where s is the part of
// the centre that would fill in zeros. So C = B − 1s', and s is taken off each result.
class Nonzeros {
 public:
  // Without `ones`, C is X itself.
  Nonzeros(const Data& data, const Basis& basis, bool ones);

  // As GlmDesign::linearize, with C for A. `coef` is one column, and so is `gradient`.
  MoveSums linearize(GlmResponses& responses, Matrix coef, Matrix& gradient, Matrix* hessian) const;

  // The squared length of each row of C · map.
  void row_squares(Matrix map, Vector& out) const;

 private:
  void absorb_shift(Matrix& map) const;
  Matrix centred_products(const Vector& weights) const;

  CompressedMatrix rows_;  // B
  Vector shift_;           // s, with no entry for the ones; empty without them
};

}  // namespace ridgekit
