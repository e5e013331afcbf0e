// The decisions behind the poller, with no broker and no other actor.
#include "actors/group_member/group_member.hpp"

#include "actors/lone_part.hpp"

namespace troupe::test {
namespace {

using partition_list = std::vector<topic_partition>;

struct lone_member final : lone_part, core::group_member::driver {
  core::plan_ptr plan_of_one_route() {
    route("in", [](const record& /*any*/) {});
    return plan();
  }

  void start_fetching(const topic_partition& source, core::partition_address /*owner*/,
                      const std::optional<core::progress>& from) override {
    fetching[source] = from ? from->next : -1;
  }
  void fetch_again(const core::refetch& /*request*/) override {}
  void stop_fetching(const topic_partition& source, bool /*for_good*/) override { fetching.erase(source); }
  void answer_revoke() override { ++answers; }

  [[nodiscard]] std::vector<core::assignment> unread(bool in_transaction = false) const {
    return member.offsets_to_read([=](const topic_partition& /*any*/) { return in_transaction; }).wanted;
  }
  // As the brokers and the coordinator would. Returns the first partition's actor.
  core::partition_address open_all(const std::optional<core::progress>& from = std::nullopt) {
    core::turn& t = at(0s);
    member.announce({unread(), true});
    std::vector<core::partition_address> actors;
    for (const auto announced = sent<core::partitions_assigned>(core::registered::coordinator);
         const core::assignment& each : announced.at(0).partitions) {
      member.on(core::fetch_for{each.source, each.epoch, actors.emplace_back(t.fresh_id()), false, from});
    }
    return actors.at(0);
  }
  [[nodiscard]] bool may_commit(core::partition_address actor) const {
    core::commit_order order{{}, {{first, actor, 1, ""}}};
    member.keep_own(order);
    return !order.entries.empty();
  }

  const topic_partition first{"in", 0};
  const topic_partition second{"in", 1};
  const core::plan_ptr whole = plan_of_one_route();
  core::group_member member{whole, whole->actors, *this};
  std::map<topic_partition, std::int64_t> fetching;
  int answers = 0;
};

}  // namespace

TEST_CASE("a partition whose offset is pending is asked for again, and never announced without one") {
  lone_member test;
  test.member.assign(partition_list{test.first, {"unrouted", 0}}, lone_part::start);
  CHECK(test.unread(true).empty());
  test.member.announce({test.unread(), false});
  CHECK(test.sent<core::partitions_assigned>(core::registered::coordinator).empty());
  CHECK(test.member.opening() == 1);
  test.open_all(core::progress{60});
  CHECK(test.fetching == std::map<topic_partition, std::int64_t>{{test.first, 60}});
}

TEST_CASE("an offset that was read for an earlier assignment is dropped") {
  lone_member test;
  test.member.assign(partition_list{test.first}, lone_part::start);
  const std::vector<core::assignment> stale = test.unread();
  test.member.lose_all();
  test.member.assign(partition_list{test.first}, lone_part::start);
  test.member.announce({stale, true});
  CHECK(test.sent<core::partitions_assigned>(core::registered::coordinator).empty());
  CHECK(test.unread().size() == 1);
}

TEST_CASE("a revoked partition is fetched no more, and commits until its own release") {
  lone_member test;
  test.member.assign(partition_list{test.first, test.second}, lone_part::start);
  const core::partition_address actor = test.open_all();
  test.member.revoke(partition_list{test.first}, false);
  const std::uint64_t id = test.sent<core::partitions_revoked>(core::registered::coordinator).at(0).revoke_id;
  CHECK(test.fetching.size() == 1);
  test.member.on(core::release_partitions{id - 1});
  CHECK(test.may_commit(actor));
  CHECK(test.answers == 0);
  test.member.on(core::release_partitions{id});
  CHECK_FALSE(test.may_commit(actor));
  CHECK(test.answers == 1);
  CHECK(test.member.partitions() == partition_list{test.second});
}

TEST_CASE("a lost partition commits nothing more, and the group gets its answer at once") {
  lone_member test;
  test.member.assign(partition_list{test.first}, lone_part::start);
  const core::partition_address actor = test.open_all();
  test.member.revoke(partition_list{test.first}, true);
  CHECK(test.sent<core::partitions_lost>(core::registered::coordinator).at(0).partitions == partition_list{test.first});
  CHECK_FALSE(test.may_commit(actor));
  CHECK(test.answers == 1);
}

TEST_CASE("a partition that rewinds before its first commit starts where it did, and not by auto.offset.reset") {
  lone_member test;
  test.member.assign(partition_list{test.first}, lone_part::start);
  const core::partition_address actor = test.open_all();
  CHECK(test.fetching.at(test.first) == -1);
  test.member.note_start(test.first, 70);
  test.member.on(core::rewind_partition{test.first, actor});
  CHECK_FALSE(test.may_commit(actor));
  test.open_all();
  CHECK(test.fetching.at(test.first) == 70);
}

TEST_CASE("a retry partition comes and goes with its source, and a surplus one with the first") {
  lone_member test;
  const std::string copies = core::retry_topic({"in", 1}, "test");
  test.member.assign(partition_list{test.first, {copies, 1}}, lone_part::start);
  test.member.follow({{"in", 2}, {copies, 3}});
  CHECK(test.member.partitions() == partition_list{test.first, {copies, 0}, {copies, 2}});
  test.member.follow({{"in", 3}, {copies, 3}});
  CHECK(test.member.partitions() == partition_list{test.first, {copies, 0}});
  test.member.revoke(partition_list{test.first}, false);
  CHECK(test.member.revoking() == partition_list{test.first, {copies, 0}});
}

}  // namespace troupe::test
