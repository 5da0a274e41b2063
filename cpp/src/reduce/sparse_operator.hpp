// Z for a sparse X, as an operator that is never formed: Z = M C S. S stretches b into slopes, C is X centred
// and weighted, and M projects out the unpenalised terms.
//
// The iterative route works on the smaller of Z'Z and, for wide data, ZZ'. That is the "system", G. Here Z is
// also divided by √unit, so that G's typical diagonal entry is 1.
#pragma once

#include <functional>

#include "model/terms.hpp"
#include "reduce/outer_products.hpp"
#include "reduce/unpenalized.hpp"

namespace ridgekit {

// Is told what share of some work is done.
using Report = std::function<void(double)>;

// How many columns would need dense algebra: the unpenalised and the recoded, but for a category's dummies.
Index count_dense_columns(const Scaling& scaling, Index predictors);

class SparseOperator {
 public:
  // Refuses bad data, which must outlive it.
  SparseOperator(const Data& data, const Scaling& scaling);

  Index order() const { return std::ssize(diagonal); }  // of G
  Index columns() const { return std::ssize(scales_) + recoded_.columns(); }
  Index distinct_rows() const { return copies_.empty() ? basis.rows : copies_.occupied(); }

  // The predictor in a slot of b, and roughly the length of each slot's column.
  Index predictor_in(Index slot) const {
    return slot < std::ssize(scales_) ? predictors_[slot] : recoded_slots_[slot - std::ssize(scales_)];
  }
  Vector column_lengths() const {
    Vector lengths(columns(), 1.0);
    for (Index c = 0; c < std::ssize(scales_); ++c) lengths[c] = scales_[c] * basis.norm[predictors_[c]];
    return lengths;
  }
  // Of the slots that are not recoded.
  Buffer<Index> entries_per_column() const {
    Buffer<Index> counts = columns_.entries_per_column();
    counts.resize(scales_.size());
    return counts;
  }
  // Of those too: roughly their squared lengths under other weights of the rows.
  Vector column_squares(const double* weights) const {
    Vector squares = columns_.column_squares(weights);
    squares.resize(scales_.size());
    for (Index c = 0; c < std::ssize(scales_); ++c) squares[c] *= square(scales_[c]);
    return squares;
  }

  template <class T>
  Buffer<T> times(const Buffer<T>& b) const {
    Buffer<T> u = columns_.times(stretch(b));
    unpenalized_.project_out(u);
    return u;
  }
  template <class T>
  Buffer<T> transposed_times(Buffer<T> u) const {
    unpenalized_.project_out(u);
    return stretch_transposed(columns_.transposed_times(u));
  }
  template <class T>
  Buffer<T> system_times(const Buffer<T>& v) const {
    if (is_wide) return outer_.empty() ? times(transposed_times(v)) : wide_system_times(v);
    if (unpenalized_.empty()) return stretch_transposed(columns_.gram_times(stretch(v)));
    return stretch_transposed(columns_.transposed_times(times(v)));
  }

  // G's entries in these rows and columns.
  Matrix system_at(std::span<const Index> chosen, const Report& report) const;

  // Takes from a vector of rows what no b could fit: the unpenalised terms, and differences between copies.
  template <class T>
  void confine(Buffer<T>& u) const {
    copies_.keep_means(u);
    if (basis.intercept) {
      const T mean = dot(u, columns_.roots()) * (1 / basis.weight);
      for (Index i = 0; i < basis.rows; ++i) u[i] -= mean * columns_.roots()[i];
    }
    unpenalized_.project_out(u);
  }

  // Roughly the longest columns of Z, up to `most` of them, if they stand out from a wide G's typical
  // eigenvalue.
  // They are in rows, and are still to be multiplied by their scales, and by roots().
  std::pair<CompressedMatrix, Vector> long_columns(Index most) const;
  const Vector& roots() const { return columns_.roots(); }

  // √w · (y − ȳ), with the unpenalised terms projected out.
  Vector target(Index t) const;

  // Writes the slopes and the levels' effects that b stands for, and returns the RSS.
  double finish(const Vector& b, Index t, double* slopes, double* effects) const;

  Basis basis;
  bool is_wide = false;
  double unit = 1;  // of k and of the eigenvalues
  Vector diagonal;  // of G, roughly

 private:
  // A run of the slots in b, and the places in C of its Recoding's `whole`.
  struct Category {
    Index first, count;
    Buffer<Index> whole;

    template <class T>
    T sum_in(const Buffer<T>& v) const {
      return std::reduce(v.data() + first, v.data() + first + count, T(0.0));
    }
    template <class T>
    void add_to(Buffer<T>& v, const T& common) const {
      for (T& value : std::span(v.data() + first, count)) value += common;
    }
  };

  void choose_columns(const Scaling& scaling, const Scaling& rest);
  Vector set_terms(const Scaling& rest);
  void scale_categories(const Scaling& scaling);
  void normalize(Vector recoded_lengths);
  Vector centred_target(Index t) const;

  // Confining the vectors does the centring.
  template <class T>
  Buffer<T> wide_system_times(Buffer<T> u) const {
    const auto weigh = [&] {
      for (Index i = 0; i < basis.rows; ++i) u[i] = u[i] * columns_.roots()[i];
    };
    confine(u), weigh();
    u = outer_.times(u);
    weigh(), confine(u);
    return u;
  }

  template <class T>
  Buffer<T> stretch(const Buffer<T>& b) const {
    Buffer<T> slopes(columns_.columns(), 0.0);
    const Index plain = std::ssize(scales_);
    for (Index c = 0; c < plain; ++c) slopes[c] = b[c] * scales_[c];
    std::ranges::copy(small_product(recoded_, b.data() + plain), slopes.begin() + plain);
    for (const Category& category : categories_) {
      const T sum = category.sum_in(slopes), share = sum * whole_coupling(category.count);
      category.add_to(slopes, sum * category_coupling(category.count));
      for (const Index c : category.whole) slopes[c] += share;
    }
    return slopes;
  }
  template <class T>
  Buffer<T> stretch_transposed(Buffer<T> v) const {
    const Index plain = std::ssize(scales_);
    for (const Category& category : categories_) {
      T of_whole = 0.0;
      for (const Index c : category.whole) of_whole += v[c];
      category.add_to(v, category.sum_in(v) * category_coupling(category.count) +
                             of_whole * whole_coupling(category.count));
    }
    for (Index c = 0; c < plain; ++c) v[c] = v[c] * scales_[c];
    const Buffer<T> rest = small_transposed_product(recoded_, v.data() + plain);
    v.resize(plain);
    v.insert(v.end(), rest.begin(), rest.end());
    return v;
  }

  const Data& data_;
  WeightedRows present_;
  // In C: the categories' dummies, the plain columns, any that are recoded, and any other part of a whole.
  Buffer<Index> predictors_;
  SparseColumns columns_;
  OuterProducts outer_;  // for wide data with only plain columns
  Vector scales_;        // the slope per unit of b, for the first two kinds
  std::vector<Category> categories_;
  Matrix recoded_;  // the slopes of the third, per unit of the remaining slots
  Buffer<Index> recoded_slots_;
  Unpenalized unpenalized_;
  RowGroups copies_;
};

}  // namespace ridgekit
