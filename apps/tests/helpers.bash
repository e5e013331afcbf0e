#!/usr/bin/env bash
# What the tests of programs share. A test sources it, and then runs in an empty directory that is deleted at its end,
# when the processes that it started are ended too.
set -euo pipefail

scratch=$(mktemp -d)
cd "$scratch"
clean_up() {
  local job
  for job in $(jobs -pr); do kill -KILL "$job"; done
  wait 2>/dev/null
  rm -rf "$scratch"
}
trap clean_up EXIT

fail() {
  echo "FAILED: $*" >&2
  find . -maxdepth 1 -name '*.out' -exec tail -v -n 40 {} + >&2
  exit 1
}

# await COMMAND...: waits until it succeeds. The limit only ends a test that has failed.
await() {
  local deadline=$((SECONDS + 240))
  until "$@"; do
    ((SECONDS < deadline)) || fail "timed out waiting for: $*"
    sleep 0.1
  done
}

# exits_with STATUS COMMAND...: keeps the output for `says`.
exits_with() {
  local status=0
  "${@:2}" >last.out 2>&1 || status=$?
  ((status == $1)) || fail "status $status instead of $1 from: ${*:2}"
}

# says REGEX, never_says REGEX: about the last command given to `exits_with`.
says() { grep -qaE -- "$1" last.out || fail "the output lacks: $1"; }
never_says() { ! grep -qaE -- "$1" last.out || fail "the output has: $1"; }

# same ACTUAL EXPECTED
same() { [[ $1 == "$2" ]] || fail "got '$1' instead of '$2'"; }

# stops_cleanly PID
stops_cleanly() {
  kill -TERM "$1"
  wait "$1" || fail "status $? after SIGTERM"
}

# start_broker OPTIONS...: runs `troupe broker`, and sets `broker` and `broker_pid`.
# shellcheck disable=SC2034 # Tests read both.
start_broker() {
  troupe broker "$@" >address 2>broker.out &
  broker_pid=$!
  await test -s address
  broker=$(<address)
}

# The cluster of tests/kafka/kafka, as in tests/support/kafka_address.hpp.
kafka_bootstrap() { echo "${TEST_KAFKA:-127.0.0.1:${TEST_KAFKA_PORT:-19092}}"; }
kafka_sasl_bootstrap() { echo "${TEST_KAFKA_SASL:-127.0.0.1:$((${TEST_KAFKA_PORT:-19092} + 1))}"; }
