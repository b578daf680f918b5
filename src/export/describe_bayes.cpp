// Naive Bayes: each term adds its log-likelihood to the classes' scores, which are doubles as in the library.
#include <algorithm>
#include <map>

#include "core/errors.h"
#include "export/builder.h"
#include "pipeline/bayes_estimator.h"

namespace spinet::graph {
namespace {

/// Those of a term's features that lie in one buffer.
struct TermPart {
  std::vector<size_t> features;
  Indices columns;
};

bool zero_adds_nothing(const bayes::Term& term) {
  return term.distribution == Distribution::multinomial || term.distribution == Distribution::complement ||
         (term.distribution == Distribution::bernoulli && term.threshold >= 0);
}

bool block_stays_sparse(const Schema& schema, std::span<const bayes::Term> terms) {
  return schema.layout.format == FileFormat::libsvm && terms.size() == 1 && zero_adds_nothing(terms[0]) &&
         terms[0].features() == schema.block_cols;
}

class BayesSteps {
 public:
  BayesSteps(Builder& builder, const bayes::Classifier& classifier)
      : builder_(builder),
        start_(classifier.log_priors().begin(), classifier.log_priors().end()),
        scores_(builder.buffer("scores", Buffer::Kind::doubles, start_.size())) {
    const std::span<const bayes::Term> terms = classifier.statistics().terms();
    for (size_t t = 0; t < terms.size(); ++t) {
      for (const auto& [buffer, part] : parts_of(terms[t])) add_part(terms[t], classifier.likelihood(t), buffer, part);
    }
    builder.add("priors", Fill{scores_, start_});
    for (Step& step : steps_) builder.add(std::move(step.name), std::move(step.operation));
    builder.add("softmax", Normalize{scores_, builder.output(), 1});
  }

 private:
  std::map<BufferId, TermPart> parts_of(const bayes::Term& term) const {
    std::map<BufferId, TermPart> parts;
    size_t feature = 0;
    for (const bayes::Slice& slice : term.slices) {
      const Place place = builder_.place(slice.input);
      TermPart& part = parts[place.buffer];
      for (size_t i = 0; i < slice.count; ++i) {
        part.features.push_back(feature++);
        part.columns.push_back(place.first + slice.first + i);
      }
    }
    return parts;
  }

  /// A row for each of `cells`, from a matrix with a column for each.
  Numbers rows_for(const Matrix<double>& by_class, std::span<const size_t> cells, double sign = 1) const {
    Numbers rows;
    for (const size_t cell : cells) {
      for (size_t k = 0; k < start_.size(); ++k) rows.push_back(sign * by_class(k, cell));
    }
    return rows;
  }

  void add_to_start(const Numbers& rows) {
    for (size_t i = 0; i < rows.size(); ++i) start_[i % start_.size()] += rows[i];
  }

  void add_part(const bayes::Term& term, const bayes::Likelihood& of, BufferId buffer, const TermPart& part) {
    if (builder_[buffer].kind == Buffer::Kind::codes) return add_categories(term, of, buffer, part);
    const Operand in = builder_.operand(buffer, part.columns);
    if (builder_[buffer].kind == Buffer::Kind::entries && !in.columns.empty())
      throw Error("a term splits sparse values");
    const std::string name(name_of(term.distribution));
    if (term.has_values()) return add_cells(term, of, in, part);
    if (term.distribution == Distribution::gaussian) {
      steps_.push_back({name, AddGaussians{in, scores_, rows_for(of.constants, part.features),
                                           rows_for(of.scales, part.features), rows_for(of.shifts, part.features)}});
      return;
    }
    AddProduct product{in, scores_, rows_for(of.weights, part.features), Function::present, term.threshold};
    if (term.distribution == Distribution::bernoulli) {
      product.function = Function::above;
      add_to_start(rows_for(of.constants, part.features));
      const bool words = builder_[buffer].kind == Buffer::Kind::entries && !builder_.schema().inputs.empty();
      if (!words) {
        steps_.push_back(
            {"gaps", AddProduct{in, scores_, rows_for(of.constants, part.features, -1), Function::missing}});
      } else if (term.threshold < 0) {  // every count is above it
        add_to_start(product.weights);
        std::ranges::fill(product.weights, 0);
      }
    }
    steps_.push_back({name, std::move(product)});
  }

  void add_categories(const bayes::Term& term, const bayes::Likelihood& of, BufferId codes, const TermPart& part) {
    const size_t classes = start_.size();
    Numbers table(builder_[codes].width * classes);  // unseen and missing values keep their zeros
    for (size_t i = 0; i < part.features.size(); ++i) {
      const size_t first = term.starts[part.features[i]];
      const size_t count = std::min(term.starts[part.features[i] + 1] - first, builder_[codes].width - part.columns[i]);
      for (size_t at = 0; at < count * classes; ++at) {
        table[part.columns[i] * classes + at] = of.weights(at % classes, first + at / classes);
      }
    }
    steps_.push_back({"categories", AddProduct{{codes}, scores_, std::move(table)}});
  }

  void add_cells(const bayes::Term& term, const bayes::Likelihood& of, const Operand& in, const TermPart& part) {
    const bool binned = term.distribution == Distribution::binned;
    Locate locate{binned ? Locate::Rule::bins : Locate::Rule::equal, in};
    std::vector<size_t> cells;
    for (const size_t feature : part.features) {
      for (size_t cell = term.starts[feature]; cell < term.starts[feature + 1]; ++cell) {
        const bool last = cell + 1 == term.starts[feature + 1];
        const double edge = binned && !last ? term.edges[cell] : std::numeric_limits<double>::max();
        locate.points.push_back(binned ? edge : static_cast<double>(cell - term.starts[feature]));
        cells.push_back(cell);
      }
      locate.starts.push_back(cells.size());
    }
    if (cells.empty()) return;
    const std::string name = binned ? "bins" : "levels";
    const BufferId out = locate.out = builder_.buffer(name, Buffer::Kind::entries, cells.size(), part.features.size());
    steps_.push_back({name, std::move(locate)});
    steps_.push_back({name + "_weights", AddProduct{{out}, scores_, rows_for(of.weights, cells)}});
  }

  Builder& builder_;
  Numbers start_;
  BufferId scores_;
  std::vector<Step> steps_;  // they follow the start, which is known last
};

}  // namespace

Graph describe_bayes(const Pipeline& pipeline, const BayesEstimator& estimator) {
  const bayes::Classifier& classifier = estimator.classifier();
  Builder builder(pipeline, block_stays_sparse(pipeline.schema, classifier.statistics().terms()));
  const BayesSteps steps(builder, classifier);
  return builder.finish();
}

}  // namespace spinet::graph
