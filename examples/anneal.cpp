// Cuts the Petersen graph in two by simulated annealing, through as many of its 15 edges as can be: 12.

#include <spinet/anneal.h>

#include <cstdio>

int main() {
  spinet::Problem graph{.kind = spinet::ProblemKind::maxcut, .variables = 10};
  for (std::uint32_t i = 0; i < 5; ++i) {
    graph.terms.push_back({i, (i + 1) % 5, 1});          // the pentagon
    graph.terms.push_back({i, i + 5, 1});                // a spoke
    graph.terms.push_back({i + 5, (i + 2) % 5 + 5, 1});  // the star
  }
  const spinet::Solution best = spinet::anneal(graph).best;
  std::printf("cut %g:", best.cut.value_or(0));
  for (const std::int8_t side : best.state) std::printf(" %+d", side);
  std::printf("\n");
}
