#include "command/dlq/replay_writer.hpp"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "command/common/pause.hpp"
#include "command/dlq/own_topics.hpp"
#include "core/attempt/outputs.hpp"

namespace troupe::dlq {
namespace {

using clock = std::chrono::steady_clock;

constexpr std::size_t most_batch_bytes = 4 << 20;
constexpr std::size_t default_size_limit = 1'000'000;
constexpr double batches_a_second = 5;  // Under a rate limit.

std::map<std::string, std::size_t> size_limits_of(dead_letter_topic& box, const report& plan) {
  std::map<std::string, std::size_t> limits;
  for (const auto& [target, load] : plan.shipments) {
    std::size_t& limit = limits[target.topic];
    if (!absl::SimpleAtoi(config_of(box, target.topic)["max.message.bytes"], &limit)) limit = default_size_limit;
  }
  return limits;
}

// The failure that caused the others, or the end.
auto first_failure(const std::vector<kafka::delivery>& results) {
  const auto cause = std::ranges::find_if(results, &kafka::delivery::is_cause);
  return cause != results.end() ? cause : std::ranges::find(results, true, &kafka::delivery::withdrawn);
}

}  // namespace

replay_writer::replay_writer(const request& asked, dead_letter_topic& box, report& outcome, position_set repeats,
                             console& out, std::stop_token stop)
    : asked_{asked},
      box_{box},
      outcome_{outcome},
      repeats_{std::move(repeats)},
      out_{out},
      stop_{std::move(stop)},
      size_limits_{size_limits_of(box, outcome)} {
  prepare_ledger(box, asked.topic, out);
  take_over();
  const std::vector<ledger::entry> entries = ledger::forget(repeats_);
  if (entries.empty()) return;
  writer_->begin();
  write_entries(entries);
  writer_->commit();
}

void replay_writer::take_over() {
  std::size_t batch_size = 65'536;  // A topic's limit is on librdkafka's whole batch.
  for (const auto& [topic, limit] : size_limits_) batch_size = std::clamp<std::size_t>(limit / 2, 1, batch_size);
  kafka::properties settings = asked_.settings.producer;
  settings["batch.size"] = std::to_string(batch_size);

  const std::string id = ledger_topic(asked_.topic);
  try {
    writer_.emplace(std::move(settings), asked_.replay.transactions ? std::optional{id} : std::nullopt, asked_.timeout);
  } catch (const kafka::cluster_error& error) {
    throw std::runtime_error{fmt::format(
        "{}. Grant this user WRITE on the transactional id {}, or add --no-transactions if the cluster has none",
        error.what(), id)};
  }
  replayed_ = box_.read_ledger();  // Only now is it certain that no other replay adds to it.
}

void replay_writer::carry(letter dead, const destination& target) {
  const label tag{dead.place, dead.checksum, &outcome_.shipments.at(target)};
  output record = make_replay(std::move(dead), target, box_.topics().at(target.topic));
  if (!record.partition && target.topic != target.source) {
    --tag.counted_in->planned;
    return outcome_.hold(tag.place, tag.counted_in->cannot_grow);
  }
  const std::size_t size = core::wire_size(record);
  // Only the broker knows whether such a record fits. Alone, it takes no others down with it.
  const bool goes_alone = size > size_limits_.at(target.topic);
  if (goes_alone || (!labels_.empty() && labels_.back().place.partition != tag.place.partition)) flush();
  if (replayed_.has(tag.place) && !repeats_.contains(tag.place)) {
    --tag.counted_in->planned;
    ++outcome_.replayed_before;
    return;
  }

  records_.push_back(std::move(record));
  labels_.push_back(tag);
  bytes_ += size;
  const auto& rate = asked_.replay.rate;
  const bool fills_its_turn = rate && static_cast<double>(records_.size() + 1) > *rate / batches_a_second;
  if (goes_alone || fills_its_turn || records_.size() >= largest_batch || bytes_ >= most_batch_bytes) flush();
}

void replay_writer::flush() {
  if (!records_.empty() && command::pause_until(next_batch_at_, stop_)) {
    if (asked_.replay.rate) {
      const std::chrono::duration<double> turn{static_cast<double>(records_.size()) / *asked_.replay.rate};
      next_batch_at_ = clock::now() + std::chrono::ceil<clock::duration>(turn);
    }
    write_batch();
    out_.progress("replaying", outcome_.total(&shipment::written), outcome_.total(&shipment::planned));
  }
  records_.clear();
  labels_.clear();
  bytes_ = 0;
}

void replay_writer::write_batch() {
  const bool is_atomic = asked_.replay.transactions;
  writer_->begin();
  // Readers of uncommitted records see even an aborted batch, so whatever else can fail comes first.
  if (is_atomic) note(labels_);
  const std::vector<kafka::delivery> results = writer_->send(records_);
  const auto failure = first_failure(results);

  if (is_atomic && failure != results.end()) {
    abort(records_[static_cast<std::size_t>(failure - results.begin())].topic);
  } else {
    std::vector<label> sent;
    for (std::size_t index = 0; index < results.size(); ++index) {
      if (results[index].error.empty()) sent.push_back(labels_[index]);
    }
    if (!is_atomic && !sent.empty()) note(sent);
    writer_->commit();
    for (const label& each : sent) ++each.counted_in->written;
  }
  if (failure == results.end()) return;

  const auto index = static_cast<std::size_t>(failure - results.begin());
  const std::string& topic = records_[index].topic;
  if (!failure->too_large || results.size() > 1) {
    throw std::runtime_error{fmt::format("cannot write the batch with the letter {} to {}: {}",
                                         to_string(labels_[index].place), topic, explain(*failure, topic))};
  }
  --labels_[index].counted_in->planned;
  outcome_.hold(labels_[index].place, fmt::format("the record is too large for {}; raise its max.message.bytes, or "
                                                  "add -X compression.type=zstd",
                                                  topic));
  take_over();
}

// A write to a deleted topic only times out, and its transaction may do so first.
void replay_writer::abort(const std::string& failed_topic) {
  try {
    writer_->abort();
  } catch (const kafka::writer_replaced&) {
    if (!is_deleted(failed_topic)) throw;
  }
}

bool replay_writer::is_deleted(const std::string& topic) {
  try {
    return !box_.cluster().describe().topics.contains(topic);
  } catch (const kafka::cluster_error&) {
    return false;
  }
}

std::string replay_writer::explain(const kafka::delivery& failure, const std::string& topic) {
  if (!is_deleted(topic)) return failure.error;
  if (topic == ledger_topic(asked_.topic)) return "the topic was deleted, so every letter counts as not replayed";
  return "the topic was deleted, and only --again repeats the letters that were in it";
}

void replay_writer::note(const std::vector<label>& sent) {
  position_set places;
  for (const label& each : sent) places.set(each.place);
  write_entries(ledger::note(places, {sent.back().place.offset, sent.back().checksum}));
}

void replay_writer::write_entries(const std::vector<ledger::entry>& entries) {
  const std::string name = ledger_topic(asked_.topic);
  std::vector<output> records;
  for (const auto& [partition, text] : entries) {
    // Partition 0 is read first, so the entries about a partition stay in order if the ledger gets more.
    records.push_back({.topic = name, .value = text, .partition = partition < box_.topics().at(name) ? partition : 0});
  }
  const std::vector<kafka::delivery> results = writer_->send(records);
  const auto failure = first_failure(results);
  if (failure == results.end()) return;
  abort(name);
  const bool unnoted = !asked_.replay.transactions && !labels_.empty();
  throw std::runtime_error{fmt::format(
      "cannot write to {}: {}{}", name, explain(*failure, name),
      unnoted ? fmt::format(". The letters from {} to {} were written but not noted, so a rerun repeats them",
                            to_string(labels_.front().place), to_string(labels_.back().place))
              : "")};
}

}  // namespace troupe::dlq
