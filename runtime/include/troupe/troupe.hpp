// Everything that a consumer needs. JSON adds <troupe/json.hpp>, entities <troupe/entity.hpp>, and tests
// <troupe/testing.hpp>.
#pragma once

#include <troupe/completion.hpp>
#include <troupe/consumer.hpp>
#include <troupe/context.hpp>
#include <troupe/decoder.hpp>
#include <troupe/inbox.hpp>
#include <troupe/observer.hpp>
#include <troupe/options.hpp>
#include <troupe/outcome.hpp>
#include <troupe/record.hpp>
#include <troupe/route_control.hpp>
#include <troupe/settings.hpp>
#include <troupe/snapshot.hpp>
#include <troupe/spawn.hpp>
#include <troupe/state.hpp>
#include <troupe/supervision.hpp>
#include <troupe/supervision_tree.hpp>
#include <troupe/table.hpp>
