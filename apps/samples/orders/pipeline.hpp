// The sample's supervision tree: orders in; invoices, an archive and dead letters out.
#pragma once

#include <string>
#include <troupe/troupe.hpp>

#include "samples/orders/gateway.hpp"

namespace orders {

/// What the command line can change.
struct pipeline_options {
  std::string orders_topic = "orders";      ///< Is read. Bad orders go to `<orders_topic>-dlt`.
  std::string invoices_topic = "invoices";  ///< Gets an invoice for each good order, with its key and headers.
  std::string archive = "invoices.jsonl";   ///< The file that gets them too.
  int concurrency = 32;                     ///< How many orders are billed at once.
  gateway_faults faults{};                  ///< How the payment service behaves.
};

/// Declares the pipeline on a consumer, or on a test harness.
void declare_pipeline(troupe::supervision_tree& app, const pipeline_options& options);

}  // namespace orders
