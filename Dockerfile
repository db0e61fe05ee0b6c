# SPDX-License-Identifier: MIT
# docker build -t npu-run .
# docker run --rm -i -v "$PWD:/work" npu-run exec prog.c
FROM debian:12 AS build
COPY . /src
RUN cd /src && ./run.sh && make dist

FROM debian:12
COPY --from=build /src/build/dist/*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends /tmp/*.deb \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/*
WORKDIR /work
ENTRYPOINT ["npu-run"]
