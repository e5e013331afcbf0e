// The demo's verdict rests on the audit, so the audit must notice each thing that can go wrong.
#include "demo/audit.hpp"

#include "support/catch.hpp"

namespace demo {
namespace {

using troupe::kafka::stored_record;

struct audited {
  static stored_record output_of(std::size_t index, const std::string& value) {
    return {.key = "ada", .value = value, .headers = {audit::tag(index), {"kafka_dlt-exception-message", "why"}}};
  }

  void bill(std::size_t index) {
    books.add_invoice(output_of(index, std::to_string(index)));
    books.add_archived(std::to_string(index));
  }

  std::vector<input_line> input{{1, "ada", "first"}, {3, "ada", "second"}};
  audit books{input};
};

TEST_CASE_METHOD(audited, "a record with no output is lost") {
  bill(1);
  CHECK(books.sum_up(2).finished == 1);
  CHECK(books.sum_up(2).lost == 1);
  CHECK(books.so_far().oldest_open == 0);
}

TEST_CASE_METHOD(audited, "an invoice that no archive has is lost") {
  books.add_invoice(output_of(0, "invoice"));
  CHECK(books.sum_up(1).lost == 1);
}

TEST_CASE_METHOD(audited, "a dead letter counts only if it is an exact copy") {
  books.add_dead_letter(output_of(0, "altered"));
  books.add_dead_letter(output_of(1, "second"));
  const totals sum = books.sum_up(2);
  CHECK(sum.lost == 1);
  CHECK(sum.dead_lettered == 1);
  CHECK(sum.reasons.at("why").first_line == 3);
}

TEST_CASE_METHOD(audited, "a second invoice is a repeat, and not out of order") {
  for (const std::size_t index : {0U, 1U, 0U}) bill(index);
  const totals sum = books.sum_up(2);
  CHECK(sum.finished == 2);
  CHECK(sum.repeated == 1);
  CHECK(sum.out_of_order == 0);
}

TEST_CASE_METHOD(audited, "a record that is overtaken by one of its key is out of order") {
  bill(1);
  bill(0);
  CHECK(books.sum_up(2).out_of_order == 1);
}

}  // namespace
}  // namespace demo
