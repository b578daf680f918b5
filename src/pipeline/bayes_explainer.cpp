#include <fmt/format.h>

#include <cmath>

#include "data/dates.h"
#include "pipeline/bayes_estimator.h"
#include "pipeline/explainer.h"

namespace spinet {
namespace {

/// Lists probabilities, means and deviations. A value's salience for a class is its log-ratio to the other
/// classes times the root of its probability, so a word must be telling, and not rare.
class BayesExplainer final : public Explainer {
 public:
  explicit BayesExplainer(const Pipeline& pipeline)
      : schema_(pipeline.schema),
        estimator_(static_cast<const BayesEstimator&>(*pipeline.estimator)),
        classifier_(estimator_.classifier()),
        classes_(pipeline.target.outputs()) {}

  void weigh(const Frame& frame, size_t row, size_t chosen, size_t rival,
             FunctionRef<void(DataPlace, double)> visit) const override {
    classifier_.weigh_evidence(estimator_.inputs_of(frame), row, chosen, rival,
                               [&](const bayes::Slice& column, double nats) {
                                 visit({column.input, column.first}, nats);
                               });
  }

  void for_each_parameter(FunctionRef<void(const Parameter&)> visit) const override {
    std::vector<double> priors;
    double total = 0;
    for (const double log_prior : classifier_.log_priors()) total += priors.emplace_back(std::exp(log_prior));
    for (double& prior : priors) prior /= total;
    visit({[] { return std::string("(prior)"); }, priors, {}, [](size_t /*output*/) { return std::string(); }});

    const std::span<const bayes::Term> terms = classifier_.statistics().terms();
    for (size_t t = 0; t < terms.size(); ++t) {
      bayes::ColumnFinder columns(terms[t]);
      for (size_t feature = 0, features = terms[t].features(); feature < features; ++feature) {
        const DataPlace place{columns[feature].input, columns[feature].first};
        if (terms[t].distribution == Distribution::gaussian) {
          list_gaussian(classifier_.likelihood(t), feature, place, visit);
        } else {
          list_cells(terms[t], classifier_.likelihood(t), feature, place, visit);
        }
      }
    }
  }

 private:
  /// The mean of the values of the classes other than `k`, given the sum over all.
  double others(double sum, double own) const { return (sum - own) / static_cast<double>(classes_ - 1); }

  void list_gaussian(const bayes::Likelihood& of, size_t feature, DataPlace place,
                     FunctionRef<void(const Parameter&)> visit) const {
    if (of.scales(0, feature) == 0) return;  // constant
    std::vector<double> means(classes_);
    std::vector<double> deviations(classes_);
    double mean_sum = 0;
    double variance_sum = 0;
    for (size_t k = 0; k < classes_; ++k) {
      mean_sum += means[k] = -of.shifts(k, feature) / of.scales(k, feature);
      deviations[k] = std::sqrt(0.5) / of.scales(k, feature);
      variance_sum += deviations[k] * deviations[k];
    }
    std::vector<double> salience(classes_);
    for (size_t k = 0; k < classes_; ++k) {
      salience[k] =
          std::pow(means[k] - others(mean_sum, means[k]), 2) / (2 * variance_sum / static_cast<double>(classes_));
    }
    const std::string name = name_of_place(schema_, place);
    const auto finding = [&](size_t k) { return name + (means[k] > others(mean_sum, means[k]) ? " high" : " low"); };
    visit({[&] { return name + " (mean)"; }, means, salience, finding});
    visit({[&] { return name + " (sd)"; }, deviations, {}, finding});
  }

  void list_cells(const bayes::Term& term, const bayes::Likelihood& of, size_t feature, DataPlace place,
                  FunctionRef<void(const Parameter&)> visit) const {
    const size_t first = term.has_values() ? term.starts[feature] : feature;
    const size_t end = term.has_values() ? term.starts[feature + 1] : feature + 1;
    const bool is_complement = term.distribution == Distribution::complement;
    std::vector<double> shares(classes_);
    std::vector<double> salience(classes_);
    for (size_t cell = first; cell < end; ++cell) {
      double sum = 0;
      for (size_t k = 0; k < classes_; ++k) {
        const double log_share = of.weights(k, cell) + (of.constants.rows() > 0 ? of.constants(k, cell) : 0);
        sum += shares[k] = std::exp(is_complement ? -log_share : log_share);
      }
      for (size_t k = 0; k < classes_; ++k) {
        const double rest = others(sum, shares[k]);  // in the complement form, a class's own word is rare without it
        salience[k] = is_complement ? std::sqrt(rest) * std::log(rest / shares[k])
                                    : std::sqrt(shares[k]) * std::log(shares[k] / rest);
      }
      const auto name = [&] { return name_of_cell(term, place, cell - first, cell, end); };
      visit({name, shares, salience, [&](size_t /*output*/) { return name(); }});
    }
  }

  std::string name_of_cell(const bayes::Term& term, DataPlace place, size_t index, size_t cell, size_t end) const {
    std::string name = name_of_place(schema_, place);
    const InputSpec* input = place.input < schema_.inputs.size() ? &schema_.inputs[place.input] : nullptr;
    if (term.distribution == Distribution::categorical) {
      return name + "=" +
             (input != nullptr && index < input->categories.size() ? input->categories[index] : fmt::to_string(index));
    }
    if (term.distribution != Distribution::binned || (index == 0 && cell + 1 == end)) return name;
    const auto edge = [&](size_t at) {
      const bool is_date = input != nullptr && input->kind == ColumnKind::date && std::abs(term.edges[at]) < 1e7;
      return is_date ? spell_date(term.edges[at]) : fmt::format("{:.5g}", term.edges[at]);
    };
    if (index == 0) return fmt::format("{} up to {}", name, edge(cell));
    return cell + 1 == end ? fmt::format("{} over {}", name, edge(cell - 1))
                           : fmt::format("{} {} to {}", name, edge(cell - 1), edge(cell));
  }

  const Schema& schema_;
  const BayesEstimator& estimator_;
  const bayes::Classifier& classifier_;
  size_t classes_;
};

}  // namespace

std::unique_ptr<Explainer> explain_bayes(const Pipeline& pipeline) {
  return std::make_unique<BayesExplainer>(pipeline);
}

}  // namespace spinet
