#!/usr/bin/env bash
# What the tests of `troupe dlq` share. Each case gets names of its own, since the cluster outlives it.
repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=apps/tests/helpers.bash
source "$repository/apps/tests/helpers.bash"

broker=$(kafka_bootstrap)
topic=orders-${scratch##*.}
group=billing-${scratch##*.}
dlt=$topic-dlt
# shellcheck disable=SC2034 # Tests read it.
retries=$topic-retry-0-for-$group

peer() { dlq_peer "$broker" "$@"; }

# dlq VERB OPTIONS...
dlq() { troupe dlq "$1" "$dlt" -b "$broker" "${@:2}"; }

# make_topics PARTITIONS
make_topics() {
  peer create "$topic" "$1"
  peer create "$dlt" "$1"
}

# make_letters PARTITIONS COUNT [VALUE_SIZE]: see dlq_peer.cpp.
make_letters() {
  make_topics "$1"
  peer letters "$topic" "$group" "${@:2}"
}

# records TOPIC [FORMAT [KCAT OPTIONS]]: a line for each committed record; by default its key.
records() { kcat -b "$broker" -C -t "$1" -e -q -X fetch.wait.max.ms=10 -f "${2:-%k}\n" "${@:3}"; }

# holds TOPIC COUNT: whether it has at least that many records.
holds() { exists "$1" && (($(records "$1" %o | wc -l) >= $2)); }
exists() { kcat -b "$broker" -L -J | jq -e --arg name "$1" 'any(.topics[]; .topic == $name)' >/dev/null; }

# has_keys TOPIC KEYS...: waits for them, and fails if there are others or repeats.
has_keys() {
  await holds "$1" $(($# - 1))
  same "$(records "$1" | sort | xargs)" "$(printf '%s\n' "${@:2}" | sort | xargs)"
}

# segment TOPIC: the file of its partition 0 on the broker's disk.
segment() {
  echo "${TEST_KAFKA_DIR:-$repository/build/kafka-${TEST_KAFKA_PORT:-19092}}/node-1/data/$1-0/00000000000000000000.log"
}

# flip_a_bit FILE POSITION: doing it again undoes it.
flip_a_bit() {
  local old
  old=$(od -An -tu1 -j "$2" -N 1 "$1")
  printf '%b' "\\x$(printf %02x $((old ^ 8)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# start_outsider TOPIC [KCAT OPTIONS]: a member of the group that is not Troupe's, and commits nothing. Sets `pid`.
# shellcheck disable=SC2034 # Tests read it.
start_outsider() {
  kcat -b "$broker" -G "$group" -X enable.auto.commit=false "${@:2}" "$1" >member.out 2>&1 &
  pid=$!
  await grep -qs assigned member.out
}

# has_lines FILE COUNT
has_lines() { (($(wc -l <"$1") >= $2)); }

# answers FILTER EXPECTED: about the JSON that the last command given to `exits_with` printed.
answers() { same "$(grep -a '^{' last.out | jq -c "$1" | paste -s -d ' ')" "$2"; }
