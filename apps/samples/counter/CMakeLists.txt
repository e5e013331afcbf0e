troupe_program(counter SOURCES counter.cpp USES troupe::redis troupe::rocksdb)
