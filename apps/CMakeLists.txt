# The troupe command and the samples. Samples use only the public headers, as a user's program would.

troupe_program(hello SOURCES hello/hello.cpp)
