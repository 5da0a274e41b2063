// Shares scenarios and replications out among threads. Replications are cut into chunks by a rule
// that knows nothing of threads or rules, and the chunks' tallies are merged in order.
#include <bit>
#include <optional>

#include "linalg/dense.hpp"
#include "runtime/memory.hpp"
#include "runtime/message.hpp"
#include "runtime/threads.hpp"
#include "simulation/family.hpp"
#include "simulation/outcomes.hpp"
#include "simulation/sampler.hpp"

namespace ridgekit {
namespace {

constexpr Index kMostChunks = 64;
constexpr Index kStripWidth = 64;
// A wave of scenarios is prepared and run together, within these bounds on memory.
constexpr Index kChunksPerWave = 1024;
constexpr Index kNumbersPerWave = 1 << 22;

// Counts from every thread, and reports on the calling one.
class Progress {
 public:
  explicit Progress(const std::function<void(Index)>& report) : report_(report) {}

  void add(Index replications, bool may_report) {
    if (!report_) return;
    unreported_.fetch_add(replications, std::memory_order_relaxed);
    if (may_report && std::chrono::steady_clock::now() >= due_) flush();
  }
  void flush() {
    if (report_) report_(unreported_.exchange(0));
    due_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
  }

 private:
  const std::function<void(Index)>& report_;
  std::atomic<Index> unreported_ = 0;
  std::chrono::steady_clock::time_point due_;
};

// Where there is no OLS fit, a rule that needs one gives way to a formula that is always undefined.
std::vector<Choice> without_ols(std::span<const Choice> rules) {
  const Choice undefined("0 / 0");
  std::vector<Choice> kept;
  for (const Choice& rule : rules) kept.push_back(rule.needs_ols() ? undefined : rule);
  return kept;
}

// A row of y per replication.
Matrix by_replication(const Responses& responses) {
  Matrix y = transpose(responses.centred);
  for (Index lane = 0; lane < y.rows(); ++lane) {
    for (double& value : std::span(y[lane], y.columns())) value += responses.means[lane];
  }
  return y;
}

// A competitor's coefficients, a column per replication. It is not shown those that do not count.
Matrix compete(const Competitor& competitor, const Matrix& z, const Matrix& y, auto counts) {
  Buffer<Index> lanes;
  for (Index lane = 0; lane < y.rows(); ++lane) {
    if (counts(lane)) lanes.push_back(lane);
  }
  Matrix shown(std::ssize(lanes), z.rows()), found(shown.rows(), z.columns()), coef(z.columns(), y.rows());
  for (Index i = 0; i < shown.rows(); ++i) std::copy_n(y[lanes[i]], z.rows(), shown[i]);
  if (!lanes.empty()) competitor(z, shown, found);
  std::fill_n(coef[0], y.rows(), kNaN);
  for (Index i = 0; i < shown.rows(); ++i) {
    for (Index j = 0; j < z.columns(); ++j) coef[j][lanes[i]] = found[i][j];
  }
  return coef;
}

class Simulation {
 public:
  Simulation(std::span<const Choice> rules, const Experiment& experiment)
      : rules_(experiment.family ? rules.first(experiment.gaussian_rules) : rules),
        experiment_(experiment),
        errors_(experiment.errors),
        with_ols_({rules_.begin(), rules_.end()}),
        scoring_(rules, experiment),
        progress_(experiment.progress) {
    for (const Choice& rule : rules) {
      require(rule.method() != Method::cv, "cv cannot run in a simulation; use loo");
      require(rule.ks().empty(), "each rule of a simulation has one k, but one has ", rule.ks().size(),
              " numbers");
      calls_out_ |= rule.method() == Method::function;
    }
    leaves_out_ = std::ranges::count(rules_, Method::loo, &Choice::method) > 0;
    loadings_ = std::ranges::any_of(rules_, &Choice::needs_vectors);
    if (experiment.family)
      on_maximum_.emplace(without_searches(rules.subspan(rules_.size()), *experiment.family));
  }

  void run(std::span<const Scenario> scenarios, std::span<Outcome> outcomes) {
    if (!std::ranges::all_of(scenarios, has_ols)) without_ols_.emplace(without_ols(rules_));
    const bool cheap = errors_.spherical_normal() && !experiment_.redraw;
    chunk_ = round_up(ceil_divide(experiment_.replications, kMostChunks), experiment_.family ? kStripWidth
                                                                          : cheap            ? 2560
                                                                                             : 256);
    chunks_ = ceil_divide(experiment_.replications, chunk_);
    for (std::size_t first = 0, last = 0; first < scenarios.size(); first = last) {
      for (Index numbers = 0, chunks = 0;
           last < scenarios.size() && numbers < kNumbersPerWave && chunks < kChunksPerWave; ++last) {
        const Scenario& scenario = scenarios[last];
        numbers += scenario.p * std::max(scenario.p, with_rows() ? scenario.n : 0) +
                   scoring_.entrants * scoring_.kept_losses;
        chunks += chunks_;
      }
      run_wave(scenarios.subspan(first, last - first), outcomes.subspan(first * scoring_.entrants));
    }
    progress_.flush();
  }

 private:
  struct Prepared {
    Matrix factor;
    Setting setting;
    Matrix losses;  // for the medians: a row per entrant. Each chunk writes its own columns
  };

  struct Chunk {
    const Scenario& scenario;
    Prepared& prepared;
    Index first, last;  // replications
    bool reports;       // it runs on the calling thread
  };

  std::uint64_t response_key_of(const Scenario& scenario) const {
    return mix_key(~design_key(scenario, experiment_), std::bit_cast<std::uint64_t>(scenario.sigma2));
  }

  bool needs_responses() const {
    return leaves_out_ || experiment_.family || !experiment_.competitors.empty();
  }
  bool with_rows() const { return needs_responses() || !errors_.spherical_normal(); }

  bool draws_wishart(const Scenario& scenario) const {
    return WishartDesigns::serves(scenario, experiment_, errors_);
  }
  bool one_at_a_time(const Scenario& scenario) const {
    return (experiment_.redraw && !draws_wishart(scenario)) ||
           (experiment_.family && !GlmBlock::has_lanes(scenario));
  }

  // As many strips of vectors as stay in the L1 cache, unless a call to a function must be spread over more.
  Index block_width(const Scenario& scenario) const {
    if (one_at_a_time(scenario)) return simd_lanes();
    const Index strips = scenario.p <= 5 && !with_rows() && !experiment_.redraw ? 4 : 1;
    const Index wanted = calls_out_ ? 2560 : strips * kStripWidth;
    const Index affordable = experiment_.redraw ? (1 << 17) / (scenario.p * scenario.p)
                                                : (1 << 20) / (with_rows() ? scenario.n : scenario.p);
    return padded(std::max<Index>(1, std::min({wanted, affordable, chunk_, experiment_.replications})));
  }

  void run_wave(std::span<const Scenario> scenarios, std::span<Outcome> outcomes) {
    const Index count = std::ssize(scenarios);
    double design_cost = 0, replication_cost = 0;
    for (const Scenario& scenario : scenarios) {
      const double n = static_cast<double>(scenario.n), p = static_cast<double>(scenario.p);
      design_cost += 4 * (n + 8 * p) * square(p + 16);
      replication_cost +=
          30 * (p + 4) * static_cast<double>(rules_.size() + 4) + (with_rows() ? n * (4 * p + 200) : 0);
      if (experiment_.family) replication_cost += 10 * n * square(p + 16);
    }
    if (experiment_.redraw) replication_cost += design_cost;

    std::vector<Prepared> prepared(count);
    parallel_blocks(count, 1, threads_for(design_cost), [&](Index index, Index) {
      const ExecutionScope alone(ExecutionScope::serial);  // so that X's sums do not depend on the threads
      const Scenario& scenario = scenarios[index];
      prepared[index].losses = Matrix::uninitialized(scoring_.entrants, scoring_.kept_losses);
      prepared[index].factor = covariance_factor(scenario, experiment_);
      if (experiment_.redraw) return;
      prepared[index].setting = draw_setting(scenario, experiment_, errors_, prepared[index].factor,
                                             design_key(scenario, experiment_), with_rows());
    });

    std::vector<Buffer<Tally>> tallies(count * chunks_);
    TaskQueue queue(count * chunks_);
    // A competitor may keep state, or draw random numbers of its own, so it sees the replications in order.
    const int threads = experiment_.competitors.empty()
                            ? threads_for(replication_cost * static_cast<double>(experiment_.replications))
                            : 1;
    team(static_cast<int>(std::min<Index>(threads, count * chunks_)), [&](int member) {
      const ExecutionScope alone(ExecutionScope::serial);
      detail::Pool pool;
      const PoolScope reuse(pool);
      for (Index task; queue.next(task);) {
        const Scenario& scenario = scenarios[task / chunks_];
        const Index first = task % chunks_ * chunk_;
        const Chunk chunk{scenario, prepared[task / chunks_], first,
                          std::min(first + chunk_, experiment_.replications), member == 0};
        tallies[task] = draws_wishart(scenario) ? run_wishart_chunk(chunk) : run_chunk(chunk);
      }
    });

    for (Index index = 0; index < count; ++index) {
      Buffer<Tally>& total = tallies[index * chunks_];
      for (Index chunk = 1; chunk < chunks_; ++chunk) {
        for (std::size_t slot = 0; slot < total.size(); ++slot)
          total[slot] += tallies[index * chunks_ + chunk][slot];
      }
      conclude(scoring_, scenarios[index].p, total, prepared[index].losses,
               outcomes.subspan(index * scoring_.entrants, scoring_.entrants));
    }
  }

  Buffer<Tally> run_chunk(const Chunk& chunk) {
    const Scenario& scenario = chunk.scenario;
    Prepared& prepared = chunk.prepared;
    const Index first = chunk.first, last = chunk.last, width = block_width(scenario);
    const std::uint64_t key = design_key(scenario, experiment_), response_key = response_key_of(scenario);
    SpectraBlock block(rank_of(scenario), scenario.p, width, 1);  // the intercept is unpenalised
    Sampler sampler(scenario, errors_, response_key, needs_responses(), block);
    const CompiledRules& rules = has_ols(scenario) ? with_ols_ : *without_ols_;
    LaneSelector selector(rules.choices, &rules.program, block.view);
    Scores scores(scoring_, rules.choices, block.view, prepared.losses);
    std::optional<CountSampler> counts;
    std::optional<FamilyRules> family;
    if (draws_counts(experiment_)) counts.emplace(scenario, *experiment_.family, response_key, width);
    if (on_maximum_) family.emplace(scenario, scoring_, *on_maximum_, width);
    Setting redrawn;
    const Setting& setting = experiment_.redraw ? redrawn : prepared.setting;
    const Index step = one_at_a_time(scenario) ? 1 : width;
    for (Index next = first, unreported = 0; next < last; next += step) {
      if (experiment_.redraw) {
        redrawn = draw_setting(scenario, experiment_, errors_, prepared.factor,
                               mix_key(key, static_cast<std::uint64_t>(next)), with_rows());
      }
      if (experiment_.redraw || next == first) {
        sampler.set(setting, loadings_);
        scores.set(setting.axes());
        selector.prepare();
        if (counts) counts->set(setting);
        if (family) family->set(setting);
      }
      const Index count = block.view.used = std::min(step, last - next);
      scores.begin_block(next);
      const Matrix y =
          counts ? counts->draw(next, count) : run_gaussian(next, count, sampler, selector, scores);
      if (family) family->score(y, scores);
      for (Index entrant = std::ssize(scoring_.rules);
           const Competitor& competitor : experiment_.competitors) {
        scores.add_estimates(entrant++, compete(competitor, setting.z, y,
                                                [&](Index lane) { return !family || family->counts(lane); }));
      }
      // A block of the fastest kind takes little longer than reading the clock.
      if (unreported += count;
          with_rows() || experiment_.redraw || unreported * scenario.p > 8192 || next + step >= last) {
        progress_.add(std::exchange(unreported, 0), chunk.reports);
        checkpoint();
      }
    }
    return scores.finish();
  }

  // Each lane has its own design. Rows, which only loo and competitors need, are drawn for one lane at a
  // time.
  Buffer<Tally> run_wishart_chunk(const Chunk& chunk) {
    const Scenario& scenario = chunk.scenario;
    const Index p = scenario.p, width = block_width(scenario);
    WishartDesigns designs(scenario, experiment_, errors_, chunk.prepared.factor, width, loadings_);
    SpectraBlock block(p, p, width, 1), one_lane(p, p, simd_lanes(), 1);
    Sampler sampler(scenario, errors_, response_key_of(scenario), false, block);
    Sampler row_sampler(scenario, errors_, response_key_of(scenario), needs_responses(), one_lane);
    LaneSelector selector(with_ols_.choices, &with_ols_.program, block.view);
    Scores scores(scoring_, with_ols_.choices, block.view, chunk.prepared.losses);
    std::vector<Matrix> estimates(experiment_.competitors.size(), Matrix(p, width));
    for (Index next = chunk.first; next < chunk.last; next += width) {
      const Index count = std::min(width, chunk.last - next);
      designs.draw(next);
      sampler.set(designs);
      sampler.draw(next, count);
      selector.prepare();
      selector.select();
      for (Index lane = 0; lane < count && needs_responses(); ++lane) {
        const Setting setting = designs.setting(lane);
        row_sampler.set(setting, false);
        row_sampler.draw(next + lane, 1);
        const Responses y = row_sampler.responses();
        if (leaves_out_) set_loo_ks(row_sampler.leave_one_out(y), lane, selector);
        for (Index i = 0; i < std::ssize(estimates); ++i) {
          const Matrix coef =
              compete(experiment_.competitors[i], setting.z, by_replication(y), [](Index) { return true; });
          for (Index j = 0; j < p; ++j) estimates[i][j][lane] = coef[j][0];
        }
        checkpoint();
      }
      scores.set(designs.axes());
      scores.begin_block(next);
      scores.add_rules(selector);
      for (Index entrant = std::ssize(rules_); const Matrix& coef : estimates)
        scores.add_estimates(entrant++, coef);
      progress_.add(count, chunk.reports);
      checkpoint();
    }
    return scores.finish();
  }

  void set_loo_ks(const Vector& ks, Index first_lane, LaneSelector& selector) const {
    for (Index rule = 0; rule < std::ssize(rules_); ++rule) {
      if (rules_[rule].method() == Method::loo) std::ranges::copy(ks, selector.k(rule) + first_lane);
    }
  }

  // Draws y = Zβ + ε and scores the Gaussian rules. Returns a row of y per replication, if others need it.
  Matrix run_gaussian(Index first, Index count, Sampler& sampler, LaneSelector& selector,
                      Scores& scores) const {
    sampler.draw(first, count);
    selector.select();
    const Responses y = needs_responses() ? sampler.responses() : Responses();
    if (leaves_out_) set_loo_ks(sampler.leave_one_out(y), 0, selector);
    scores.add_rules(selector);
    return scoring_.entrants > std::ssize(rules_) || experiment_.family ? by_replication(y) : Matrix();
  }

  std::span<const Choice> rules_;  // the Gaussian ones
  const Experiment& experiment_;
  ErrorLaw errors_;
  CompiledRules with_ols_;
  std::optional<CompiledRules> without_ols_, on_maximum_;
  Scoring scoring_;
  Progress progress_;
  bool leaves_out_ = false, calls_out_ = false, loadings_ = false;
  Index chunk_ = 0, chunks_ = 0;
};

}  // namespace

Buffer<Outcome> simulate(std::span<const Scenario> scenarios, std::span<const Choice> rules,
                         const Experiment& experiment) {
  const ExecutionScope scope(experiment.execution);
  require(!rules.empty() || !experiment.competitors.empty(), "a simulation needs at least one rule");
  for (const Scenario& scenario : scenarios) check_scenario(scenario, experiment);
  check_family(scenarios, rules, experiment);
  Simulation simulation(rules, experiment);
  if (experiment.replications == 0) return {};
  require(experiment.replications >= 2 && experiment.replications <= Index{1} << 53,
          "replications must be at least 2, for a standard error, and at most 2^53; got ",
          experiment.replications);
  Buffer<Outcome> outcomes(scenarios.size() * (rules.size() + experiment.competitors.size()));
  simulation.run(scenarios, outcomes);
  return outcomes;
}

}  // namespace ridgekit
