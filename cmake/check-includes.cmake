# Fails on an include that goes against the directions in docs/internals/architecture.md. A layer's include path already
# hides the layers that it does not use; these are the rules that a path cannot express.
# usage: cmake -DROOT=<the repository> -P check-includes.cmake

set(impure "thread|condition_variable|filesystem|fstream|iostream|unistd\\.h|caf/.*|librdkafka/.*")
file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/actors/*.?pp ${ROOT}/runtime/*.?pp)
foreach(file IN LISTS files)
  file(STRINGS ${ROOT}/${file} lines REGEX "^#include |_clock::now")
  foreach(line IN LISTS lines)
    if(file MATCHES "^(actors|runtime/core)/" AND line MATCHES "<(${impure})>|_clock::now")
      message(SEND_ERROR "${file}: ${line}\nDecisions have no thread, clock or I/O; take the time from the turn, or use a port.")
    elseif(line MATCHES "<caf/" AND NOT file MATCHES "^runtime/caf/")
      message(SEND_ERROR "${file}: ${line}\nOnly runtime/caf sees CAF.")
    elseif(line MATCHES "<librdkafka/" AND NOT file MATCHES "^runtime/kafka/")
      message(SEND_ERROR "${file}: ${line}\nOnly runtime/kafka sees librdkafka.")
    elseif(line MATCHES "\"(actors/[a-z_]+/)" AND NOT line MATCHES "/(messages|group_member)\\.hpp")
      string(REGEX MATCH "actors/[a-z_]+/" folder "${line}")
      if(NOT file MATCHES "^${folder}")
        message(SEND_ERROR "${file}: ${line}\nOutside its folder, an actor is known only by its messages.hpp.")
      endif()
    endif()
  endforeach()
endforeach()
