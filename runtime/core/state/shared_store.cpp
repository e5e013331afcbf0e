#include "core/state/shared_store.hpp"

#include <vector>

#include "core/base/invariant.hpp"

namespace troupe::core {

void shared_store::write(std::span<const state_change> changes, std::string_view checkpoint) {
  if (home_ == state_home::changelog) return source_->write_for_another(changes, checkpoint);
  std::vector<state_change> all{changes.begin(), changes.end()};
  all.push_back({checkpoint_key_, std::string{checkpoint}});
  source_->write_for_another(all, std::nullopt);
}

void shared_store::clear() { invariant(false, "only its source partition restores a store"); }

}  // namespace troupe::core
