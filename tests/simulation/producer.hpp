// A process's Kafka producers.
#pragma once

#include <string>

#include "simulation/auditor.hpp"
#include "simulation/machine.hpp"

namespace troupe::seeded {

/// Serves the producer ports. It stores records in the order given, and answers for them in any order.
class producer {
 public:
  producer(world& all, broker& logs, auditor& audit, machine& host)
      : world_{all}, logs_{logs}, audit_{audit}, machine_{host} {}

  void take(core::producer_message message);

 private:
  void write(std::uint64_t delivery_id, const output& record, core::packing how);
  void prepare(const std::string& topic);
  /// Tells the auditor of a record, and returns what to tell it when the record is acknowledged.
  [[nodiscard]] machine::action audit_output(const output& record, bool stored);
  [[nodiscard]] machine::action audit_dead_letter(const output& record);
  [[nodiscard]] machine::action audit_copy(const output& record, bool stored);
  [[nodiscard]] bool refuses(const std::string& topic) const;

  world& world_;
  broker& logs_;
  auditor& audit_;
  machine& machine_;
};

}  // namespace troupe::seeded
