# The orders sample and the troupe command. From the repository's root:
#   docker build -f docs/operations/deploy/Dockerfile -t billing:1 .

FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates
WORKDIR /src
COPY cmake/provide cmake/build-librdkafka cmake/apt-source cmake/
RUN cmake/provide build
COPY . .
RUN cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_SKIP_RPATH=ON -DTROUPE_BUILD_TESTS=OFF \
    && cmake --build build --parallel "$(nproc)" --target orders troupe_command \
    && cmake --install build --prefix /out \
    && install build/bin/orders /out/bin/

FROM debian:12-slim
# The last two are for sasl.mechanism=GSSAPI, which runs kinit and loads that module.
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      ca-certificates libabsl20220623 libcaf-core0.17 libcurl4 libfmt9 liblz4-1 libmicrohttpd12 \
      libprometheus-cpp-core1.0 libsasl2-2 libspdlog1.10 libssl3 libzstd1 zlib1g \
      krb5-user libsasl2-modules-gssapi-mit \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /out/bin /usr/local/bin
COPY --from=build /out/lib /usr/local/lib
# A library that is missing fails the build, and not the rollout.
RUN ldconfig && orders --help >/dev/null && troupe --help >/dev/null && install -d -o 10001 -g 10001 /data
USER 10001:10001
WORKDIR /data
EXPOSE 8080
# No shell comes between, so SIGTERM reaches the consumer.
ENTRYPOINT ["orders"]
