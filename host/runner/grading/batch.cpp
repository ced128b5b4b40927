#include "runner/grading/batch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/hash.hpp"
#include "runner/grading/batch_lines.hpp"
#include "runner/shard.hpp"

namespace gpuhost::runner {
namespace {

// Which of the batch's problems a submission has, and its number among that problem's solutions
// whose files have the same name.
struct Ticket {
  std::uint32_t problem = 0, namesake = 1;
};

// Gives benches and variants their names. It is shown every line, so that all shards agree.
class Naming {
 public:
  Ticket enter(const Submission& submission) {
    // A file that has been written again is another problem.
    const FileRecord& file = submission.problem.record;
    std::error_code ignored;
    const std::string path = std::filesystem::weakly_canonical(file.path, ignored);
    const auto [place, is_new] = places_.try_emplace(path + '\n' + file.hash, benches_.size());
    if (is_new) {
      benches_.push_back(Namesakes::numbered(file.name, names_.claim("", file.name)));
      names_.claim(benches_.back(), model_variant);
    }
    return {place->second, names_.claim(benches_[place->second], submission.solution.record.name)};
  }

  Submission named(Submission submission, Ticket ticket) const {
    std::string& variant = submission.solution.record.name;
    variant = Namesakes::numbered(variant, ticket.namesake);
    submission.problem.record.name = benches_[ticket.problem];
    return submission;
  }

 private:
  Namesakes names_;
  std::vector<std::string> benches_;
  std::map<std::string, std::uint32_t> places_;
};

// Keeps one shard's part of `entries`, which are sorted by problem. Each shard must time a
// problem's model again, so a problem stays whole unless it is more than a shard's share.
template <class Entry, class ProblemOf>
void keep_share(std::vector<Entry>& entries, Shard shard, ProblemOf problem_of) {
  const std::size_t share = (entries.size() + shard.count - 1) / shard.count;
  std::vector<std::size_t> sizes;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (i == 0 || sizes.back() == share || problem_of(entries[i]) != problem_of(entries[i - 1]))
      sizes.push_back(0);
    ++sizes.back();
  }
  const std::vector<bool> ours = deal(sizes, shard);
  std::vector<Entry> kept;
  auto first = entries.begin();
  for (std::size_t group = 0; group < sizes.size(); ++group) {
    const auto last = first + static_cast<std::ptrdiff_t>(sizes[group]);
    if (ours[group]) kept.insert(kept.end(), first, last);
    first = last;
  }
  entries = std::move(kept);
}

std::uint64_t hash_names(const Submission& one, std::uint64_t earlier) {
  return hash_bytes(one.problem.record.name + '/' + one.solution.record.name + '\n', earlier);
}

class List : public Batch {
 public:
  std::optional<Submission> next() override { return at(position_++); }
  bool is_list() const override { return true; }
  void rewind() override { position_ = 0; }
  std::string plan() const override { return show_hash(plan_); }

 protected:
  virtual std::optional<Submission> at(std::size_t position) const = 0;

  std::uint64_t plan_ = hash_bytes("");

 private:
  std::size_t position_ = 0;
};

class Operands : public List {
 public:
  Operands(std::vector<Submission> submissions, Shard shard)
      : submissions_(std::move(submissions)) {
    for (const Submission& one : submissions_) plan_ = hash_names(one, plan_);
    keep_share(submissions_, shard, [](const Submission& /*one*/) { return 0; });
  }

 private:
  std::optional<Submission> at(std::size_t position) const override {
    return position < submissions_.size() ? std::optional(submissions_[position]) : std::nullopt;
  }

  std::vector<Submission> submissions_;
};

// It keeps only where each line is, and reads it again when its turn comes, so that a batch of
// millions takes little memory.
class BatchFile : public List {
 public:
  BatchFile(const std::string& path, Shard shard) : lines_(path), path_(path) {
    while (const std::optional<BatchLine> line = lines_.next()) {
      const Submission submission = lines_.read(line->number, line->text);
      const Ticket ticket = naming_.enter(submission);
      plan_ = hash_names(naming_.named(submission, ticket), plan_);
      places_.push_back({ticket, line->number, line->offset, line->text.size(),
                         fingerprint(line->text, submission)});
    }
    const auto problem_of = [](const Place& place) { return place.ticket.problem; };
    std::ranges::stable_sort(places_, {}, problem_of);
    keep_share(places_, shard, problem_of);
  }

 private:
  struct Place {
    Ticket ticket;
    std::int64_t number;
    std::uint64_t offset, length, fingerprint;
  };

  static std::uint64_t fingerprint(const std::string& text, const Submission& submission) {
    return hash_bytes(text + submission.problem.record.hash);
  }

  std::optional<Submission> at(std::size_t position) const override {
    if (position >= places_.size()) return std::nullopt;
    const Place& place = places_[position];
    const std::string text = lines_.text_at(place.offset, place.length);
    Submission submission = lines_.read(place.number, text);
    if (fingerprint(text, submission) != place.fingerprint) {
      submission.problem.fault = fmt::format(
          "{}:{}: the line, or its problem, was changed during the run", path_, place.number);
    }
    return naming_.named(std::move(submission), place.ticket);
  }

  BatchLines lines_;
  std::string path_;
  Naming naming_;
  std::vector<Place> places_;
};

// Its lines go to the shards in turn.
class Stream : public Batch {
 public:
  Stream(const std::string& path, Shard shard) : lines_(path), shard_(shard) {}

  std::optional<Submission> next() override {
    while (const std::optional<BatchLine> line = lines_.next()) {
      const Submission submission = lines_.read(line->number, line->text);
      const Ticket ticket = naming_.enter(submission);
      if (count_++ % shard_.count == shard_.index) return naming_.named(submission, ticket);
    }
    return std::nullopt;
  }

 private:
  BatchLines lines_;
  Shard shard_;
  Naming naming_;
  std::int64_t count_ = 0;
};

}  // namespace

std::vector<Submission> read_submissions(const std::string& problem,
                                         const std::vector<std::string>& solutions) {
  Naming naming;
  const GradedFile problem_file = read_graded_file(problem);
  std::vector<Submission> submissions;
  for (const std::string& solution : solutions) {
    const Submission one{std::ssize(submissions) + 1, problem_file, read_graded_file(solution)};
    if (!one.is_readable())
      throw InputError(one.problem.fault.empty() ? one.solution.fault : one.problem.fault);
    submissions.push_back(naming.named(one, naming.enter(one)));
  }
  return submissions;
}

std::unique_ptr<Batch> batch_of(std::vector<Submission> submissions, Shard shard) {
  return std::make_unique<Operands>(std::move(submissions), shard);
}

std::unique_ptr<Batch> open_batch(const std::string& path, Shard shard) {
  std::error_code ignored;
  if (path == "-" || (is_stream(path) && !std::filesystem::is_directory(path, ignored)))
    return std::make_unique<Stream>(path, shard);
  return std::make_unique<BatchFile>(path, shard);
}

}  // namespace gpuhost::runner
