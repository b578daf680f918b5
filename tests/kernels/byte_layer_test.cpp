#include "kernels/byte_layer.h"

#include <array>

#include "support/matrices.h"
#include "support/reference.h"
#include "support/simd.h"

namespace spinet::testing {
namespace {

struct ByteShape {
  size_t rows, inputs, outputs;
};

// Around the edges of quads, vectors, panels and depth blocks.
constexpr auto kByteShapes =
    std::to_array<ByteShape>({{1, 64, 1}, {2, 68, 17}, {7, 67, 150}, {18, 130, 65}, {5, 1031, 9}});

/// Bytes without padding, in runs of zeros and of others, taken in reverse. The first row is all zeros.
struct PixelBatch {
  PixelBatch(const ByteShape& shape, bool shifted, Random& random)
      : bytes(shape.rows * shape.inputs), shift(normal_matrix(1, shape.inputs, random, shifted ? 0.5 : 0)) {
    bool inked = false;
    for (size_t i = shape.inputs; i < bytes.size(); ++i) {
      inked = inked != (random.below(6) == 0);
      bytes[i] = inked ? random.below(256) : 0;
    }
    for (size_t row = shape.rows; row-- > 0;) rows.push_back(row);
    in = {{bytes.data(), shape.rows, shape.inputs}, rows, 0.004F, shifted ? shift.row(0) : nullptr};
  }

  double operator()(size_t i, size_t input) const { return in.bytes(rows[i], input) * 0.004 + shift(0, input); }

  std::vector<std::uint8_t> bytes;
  std::vector<std::uint32_t> rows;
  Matrix<float> shift;
  kernels::ByteInputs in;
};

void check_byte_forward(const ByteShape& shape, bool shifted, Activation function, Random& random) {
  const PixelBatch batch(shape, shifted, random);
  const Matrix<float> weights = normal_matrix(shape.inputs, shape.outputs, random);
  const Matrix<float> bias = normal_matrix(1, shape.outputs, random);
  Matrix<float> out = padded_matrix(shape.rows, shape.outputs);
  kernels::forward_from_bytes(batch.in, kernels::PackedMatrix(weights.view()), bias.row(0), out.view(), {function}, 0);
  for (size_t r = 0; r < shape.rows; ++r) {
    for (size_t c = 0; c < shape.outputs; ++c) {
      double sum = bias(0, c);
      for (size_t k = 0; k < shape.inputs; ++k) sum += batch(r, k) * weights(k, c);
      ASSERT_NEAR(out(r, c), reference_activation(function, sum), 2e-6 + 2e-7 * static_cast<double>(shape.inputs));
    }
  }
}

TEST(ByteLayer, ForwardMatchesDoublePrecision) {
  for_each_simd_level([] {
    Random random(1, "byte forward");
    for (const ByteShape& shape : kByteShapes) {
      check_byte_forward(shape, false, Activation::relu, random);
      check_byte_forward(shape, true, Activation::tanh, random);
    }
  });
}

/// A batch of two passes, each in blocks of inputs.
void check_byte_learning(const ByteShape& shape, bool shifted, Optimizer rule, Random& random) {
  const Matrix<float> start = normal_matrix(shape.inputs, shape.outputs, random);
  kernels::PackedMatrix weights(start.view());
  std::array<AlignedVector<float>, 3> memory;
  memory.fill(AlignedVector<float>(weights.storage().size()));
  const kernels::Step step{rule, 0.05F, 0.01F, 0.99F, 0.9F, 0.95F, 0.01F};
  Matrix<double> gradient(shape.inputs, shape.outputs);
  for (const bool is_last : {false, true}) {
    const PixelBatch batch(shape, shifted, random);
    const Matrix<float> deltas = normal_matrix(shape.rows, shape.outputs, random);
    for (size_t row = 0; row < shape.inputs; row += 2 * kernels::kByteBlock) {
      kernels::learn_from_bytes(
          batch.in, deltas.view(), {row, std::min(2 * kernels::kByteBlock, shape.inputs - row), 0},
          {&weights, nullptr, {memory[0].data(), memory[1].data()}, memory[2].data(), is_last ? &step : nullptr});
    }
    for (size_t i = 0; i < shape.inputs * shape.outputs; ++i) {
      const size_t input = i / shape.outputs;
      const size_t c = i % shape.outputs;
      for (size_t r = 0; r < shape.rows; ++r) gradient(input, c) += batch(r, input) * deltas(r, c);
    }
  }
  for (size_t input = 0; input < padded(shape.inputs); ++input) {
    for (size_t c = 0; c < shape.outputs; ++c) {
      ReferenceWeight expected{input < shape.inputs ? start(input, c) : 0};  // the padding stays zero
      expected.step(step, input < shape.inputs ? gradient(input, c) : 0);
      ASSERT_NEAR(*weights.at(input, c), expected.value, 1e-5);
    }
  }
  EXPECT_EQ(memory[2], AlignedVector<float>(memory[2].size()));
}

TEST(ByteLayer, LearnsAsInDoublePrecision) {
  for_each_simd_level([] {
    Random random(2, "byte learn");
    for (const ByteShape& shape : kByteShapes) {
      check_byte_learning(shape, false, Optimizer::sgd, random);
      check_byte_learning(shape, true, Optimizer::adam, random);
    }
  });
}

}  // namespace
}  // namespace spinet::testing
