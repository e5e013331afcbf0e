#!/usr/bin/env bash
# What the tests of `troupe pause` and `troupe rewind` share. Each case has a topic and a group of its own.
# shellcheck source=apps/tests/helpers.bash
source "$(dirname "$0")/helpers.bash"

broker=$(kafka_bootstrap)
topic=steer-${scratch##*.} # The cluster outlives a case.
group=$topic-group
# shellcheck disable=SC2034 # Tests read it.
control=troupe-control-for-$group
declare -A pids

# steer COMMAND ARGUMENTS...: for the group. A busy machine may need long.
steer() { troupe "$1" "$group" "${@:2}" -b "$broker" --timeout 120; }
create() { dlq_peer "$broker" create "$@"; }

# write PARTITION VALUE...: each value is its own key too.
write() { printf '%s\n' "${@:2}" | sed 's/.*/&:&/' | kcat -b "$broker" -P -t "$topic" -p "$1" -K :; }

# start NAME FLAGS...: a member, whose calls go to NAME.calls and whose log goes to NAME.out.
start() {
  steered -b "$broker" -G "$group" --topic "$topic" --http 0 -X troupe.commit.interval.ms=100 "${@:2}" \
    >>"$1.calls" 2>"$1.out" &
  pids[$1]=$!
}
# start_quick NAME FLAGS...: one that hears of a rebalance at once.
start_quick() { start "$@" -X heartbeat.interval.ms=200; }
stop() { stops_cleanly "${pids[$1]}"; }

calls() { cat ./*.calls | cut -d ' ' -f 1,2 | tr ' ' @ | sort | paste -s -d ' '; }
has_calls() { [[ $(calls) == "$1" ]]; }
logs() { grep -qE -- "$2" "$1.out"; }

# reports NAME FILTER: whether that member's status passes it.
reports() {
  local url
  url=$(grep -soE -m 1 'http://127\.0\.0\.1:[0-9]+/' "$1.out") || return 1
  curl -fsS --noproxy '*' "${url}status" | jq -e "$2" >/dev/null
}

# lag_shows FILTER: whether the JSON of `troupe lag` passes it.
lag_shows() { troupe lag "$group" -b "$broker" --json 2>/dev/null | jq -e "$1" | grep -qx true; }
# has_members COUNT: whether so many have partitions, and all partitions are owned.
has_members() { lag_shows "[.partitions[].owner.member_id] | all and (unique | length) == $1"; }
