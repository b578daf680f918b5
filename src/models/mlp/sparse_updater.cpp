#include "models/mlp/sparse_updater.h"

#include <utility>

namespace spinet::mlp {

SparseUpdater::SparseUpdater(Matrix<float>& table, const Features& features, Optimizer rule)
    : table_(&table),
      features_(&features),
      gradients_(padded_matrix(table.rows(), table.cols())),
      moments_(rule, table.rows() * table.view().stride),
      is_listed_(table.rows()) {
  constexpr size_t kMostEagerRows = 512;
  for (const KnotRange& knots : features.knots) std::fill_n(&is_listed_[knots.first], knots.count, 1);
  for (std::uint32_t row = 0; row < table.rows(); ++row) {
    if (is_listed_[row] == 0) due_.push_back(row);
  }
  lazy_ = due_.size() > kMostEagerRows;
  if (lazy_) due_.clear();  // the capacity stays, so no step allocates
}

void SparseUpdater::add_gradient(RowList rows, MatrixView<const float> deltas) {
  const SparseView& in = features_->sparse;
  kernels::scatter(in, rows, deltas, gradients_.view());
  if (!lazy_) return;
  for (const size_t row : rows) {
    for (size_t entry = in.offsets[row]; entry < in.offsets[row + 1]; ++entry) {
      if (std::exchange(is_listed_[in.indices[entry]], 1) == 0) due_.push_back(in.indices[entry]);
    }
  }
}

void SparseUpdater::step(const kernels::Step& step, float knot_rate) {
  const kernels::Parameters parameters{table_->view(), gradients_.row(0), moments_.view()};
  kernels::Step rows_step = step;
  if (lazy_) {
    owed_shrink_ *= step.shrink - step.rate * step.l2;
    rows_step.shrink = 1;
    rows_step.l2 = 0;
  }
  kernels::step_rows(rows_step, parameters, due_);
  if (lazy_) {
    for (const size_t row : due_) is_listed_[row] = 0;
    due_.clear();
  }
  kernels::Step knot_step = step;
  knot_step.rate *= knot_rate;
  for (const KnotRange& knots : features_->knots) kernels::step_knots(knot_step, parameters, knots);
  if (owed_shrink_ < 0.95) settle();
}

void SparseUpdater::settle() {
  if (owed_shrink_ == 1) return;
  for (size_t row = 0; row < table_->rows(); ++row) {
    const std::span<float> weights(table_->row(row), padded(table_->cols()));
    if (is_listed_[row] == 0) kernels::blend(weights, static_cast<float>(owed_shrink_), weights.data(), 0);
  }
  owed_shrink_ = 1;
}

void SparseUpdater::transfer(Archive& archive, bool has_gradients) {
  moments_.transfer(archive);
  archive(owed_shrink_);
  if (!has_gradients) return;
  archive(gradients_, due_);
  for (const size_t row : due_) {
    if (row >= table_->rows()) refuse("the checkpoint is damaged");
    if (lazy_) is_listed_[row] = 1;
  }
}

size_t SparseUpdater::cost(size_t batch_rows) const {
  const SparseView& in = features_->sparse;
  if (table_->rows() == 0) return 0;
  const size_t entries = (in.offsets[in.rows] - in.offsets[0]) * batch_rows / in.rows;
  return (4 * entries + 20 * (lazy_ ? entries : table_->rows())) * padded(table_->cols());
}

}  // namespace spinet::mlp
