// What outlasts a process.
#pragma once

#include "simulation/effects_auditor.hpp"
#include "simulation/group.hpp"

namespace troupe::seeded {

/// The parts of a run that all its processes share.
struct surroundings {
  world& all;
  broker& logs;
  group& members;
  auditor& audit;
  effects_auditor& effects;
};

}  // namespace troupe::seeded
